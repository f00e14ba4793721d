// What the page says of itself, whichever view is open.
import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { Overview } from '../../shapes.ts';
import { toast } from '../data/actions.ts';
import { useCell } from '../data/cell.ts';
import { connection } from '../data/changes.ts';
import { say } from '../data/language.ts';
import { Icon } from '../parts/icon.tsx';
import { pageTexts as texts } from '../texts/page.ts';

const toastMs = 6000;

export function Banner({ overview }: { overview?: Overview }): VNode | undefined {
  const state = useCell(connection);
  const trouble = state === 'lost' || state === 'signedOut' ? texts[state] : undefined;
  const text = trouble ?? (overview?.model === '' ? texts.noModel : undefined);
  return (
    text && (
      <p class="banner" role={trouble ? 'alert' : 'note'} data-tone={trouble ? 'error' : 'waiting'}>
        {say(text)}
      </p>
    )
  );
}

export function ToastArea(): VNode {
  const shown = useCell(toast);
  const dismiss = (): void => toast.set(undefined);
  useEffect(() => {
    const timer = shown && !shown.failed ? setTimeout(dismiss, toastMs) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  return (
    <div class="toast-area" role="status">
      {shown && (
        <div class="toast" data-tone={shown.failed ? 'error' : 'completed'}>
          <p class="prose">{say(shown.text)}</p>
          <button type="button" class="quiet square" aria-label={say(texts.dismiss)} onClick={dismiss}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
