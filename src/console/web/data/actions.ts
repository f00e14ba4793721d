// What the owner does, and what she is told about it.
import { useState } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import type { Done } from '../../shapes.ts';
import { pageTexts as texts } from '../texts/page.ts';
import { asFailure, post, request } from './api.ts';
import { Cell } from './cell.ts';
import { connection, stale } from './live.ts';
import { here } from './location.ts';

interface Toast {
  text: Text;
  /** It stays until it is dismissed, another takes its place, or another screen is opened. */
  failed: boolean;
  /** It tells of a lost connection or token, and is no longer true once the page is live again. */
  offline?: boolean;
}

export const toast = new Cell<Toast | undefined>(undefined);

connection.watch((state) => state === 'live' && toast.value?.offline && toast.set(undefined));
here.watch(() => toast.value?.failed && toast.set(undefined));

function showFailure(error: unknown): void {
  const { text, status } = asFailure(error);
  toast.set({ text: status === 401 ? texts.signedOut : text, failed: true, offline: !status || status === 401 });
}

/** Resolves to whether it was done. */
export async function act(path: string, body: object = {}): Promise<boolean> {
  try {
    const { reply, refused = false } = await post<Done>(path, body);
    toast.set(reply.en ? { text: reply, failed: refused } : undefined);
    stale.set('edited');
    return !refused;
  } catch (error) {
    showFailure(error);
    return false;
  }
}

/** Like `act`, but a second press does nothing while the first is under way. */
export function useAct(): [run: typeof act, busy: boolean] {
  const [busy, setBusy] = useState(false);
  const run: typeof act = async (path, body) => {
    if (busy) return false;
    setBusy(true);
    return act(path, body).finally(() => setBusy(false));
  };
  return [run, busy];
}

/** A plain link could not send the token. */
export async function download(path: string, name: string): Promise<void> {
  try {
    const href = URL.createObjectURL(await (await request(path)).blob());
    Object.assign(document.createElement('a'), { href, download: name }).click();
    URL.revokeObjectURL(href);
  } catch (error) {
    showFailure(error);
  }
}
