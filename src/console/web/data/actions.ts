// What the owner does, and what she is told about it.
import { useState } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import type { Done } from '../../shapes.ts';
import { asFailure, post, request } from './api.ts';
import { Cell } from './cell.ts';
import { stale } from './live.ts';

interface Toast {
  text: Text;
  /** It stays until it is dismissed, or another takes its place. */
  failed: boolean;
}

export const toast = new Cell<Toast | undefined>(undefined);

function showFailure(error: unknown): void {
  toast.set({ text: asFailure(error).text, failed: true });
}

/** Resolves to whether it was done. */
export async function act(path: string, body: object = {}): Promise<boolean> {
  try {
    const { reply } = await post<Done>(path, body);
    toast.set(reply.en ? { text: reply, failed: false } : undefined);
    stale.set('all');
    return true;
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
