import type { VNode } from 'preact';
import { useId, useRef } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import { useAct } from '../data/actions.ts';
import { useFocusHandover } from '../data/focus.ts';
import { say } from '../data/language.ts';
import { acted, ignoreHeldKey, isRepeat, useSteady } from '../data/steady.ts';
import { pageTexts as texts } from '../texts/page.ts';

interface Props {
  label: Text | string;
  path: string;
  body?: object;
  primary?: boolean;
  /** What cannot be undone is asked about first. */
  confirm?: Text;
  onDone?: () => void;
}

/** A button that posts to the API. */
export function ActionButton({ label, path, body, primary, confirm, onDone }: Props): VNode {
  const [act, busy] = useAct();
  const dialog = useRef<HTMLDialogElement>(null);
  const questionId = useId();
  const button = useRef<HTMLButtonElement>(null);
  useFocusHandover(button);
  const isSteady = useSteady(button, path);
  // A stray press is harmless on a button that asks for confirmation.
  const isReady = (): boolean => confirm !== undefined || isSteady();
  async function run(event: MouseEvent): Promise<void> {
    // The focus moves with its button, so a key cannot hit another by mistake.
    const byKey = event.detail === 0 && document.activeElement === button.current;
    if (!(byKey || isReady()) || isRepeat(event)) return;
    dialog.current?.close();
    const done = await act(path, body);
    acted.set(null);
    if (done) onDone?.();
  }
  return (
    <>
      <button
        ref={button}
        type="button"
        class={primary ? 'primary' : undefined}
        aria-busy={busy}
        aria-disabled={!isReady()}
        onKeyDown={ignoreHeldKey}
        onClick={confirm ? () => dialog.current?.showModal() : run}
      >
        {say(label)}
      </button>
      {confirm && (
        <dialog ref={dialog} aria-labelledby={questionId}>
          <p id={questionId}>{say(confirm)}</p>
          <div class="cluster">
            <button type="button" onClick={() => dialog.current?.close()}>
              {say(texts.cancel)}
            </button>
            <button type="button" class="primary" onKeyDown={ignoreHeldKey} onClick={run}>
              {say(label)}
            </button>
          </div>
        </dialog>
      )}
    </>
  );
}
