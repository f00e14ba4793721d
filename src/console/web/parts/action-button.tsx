import type { VNode } from 'preact';
import { useId, useRef } from 'preact/hooks';
import { pageTexts as texts } from '../../../texts/console-page.ts';
import type { Text } from '../../../texts/text.ts';
import { useAct } from '../data/actions.ts';
import { say } from '../data/language.ts';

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
  async function run(): Promise<void> {
    dialog.current?.close();
    if (await act(path, body)) onDone?.();
  }
  return (
    <>
      <button
        type="button"
        class={primary ? 'primary' : undefined}
        aria-busy={busy}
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
            <button type="button" class="primary" onClick={run}>
              {say(label)}
            </button>
          </div>
        </dialog>
      )}
    </>
  );
}
