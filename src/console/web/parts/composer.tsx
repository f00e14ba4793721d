import type { RefObject, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import { say } from '../data/language.ts';
import { pageTexts as texts } from '../texts/page.ts';
import { Icon } from './icon.tsx';

interface Props {
  label: Text;
  field?: RefObject<HTMLTextAreaElement | null>;
  /** Resolves to whether it was taken. If not, the words come back. */
  send(text: string): Promise<boolean>;
}

/** Shift+Enter still begins a new line. */
export function submitOnEnter(event: KeyboardEvent): void {
  // In an input method, Enter picks a word. Safari tells of that by the key code alone.
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}

export function Composer({ label, field, send }: Props): VNode {
  const [text, setText] = useState('');

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    if (!text.trim()) return;
    setText('');
    if (!(await send(text))) setText((typedSince) => [text, typedSince].filter(Boolean).join('\n'));
  }

  return (
    <form class="composer" onSubmit={submit}>
      <textarea
        ref={field}
        rows={1}
        aria-label={say(label)}
        placeholder={say(label)}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
        onKeyDown={submitOnEnter}
      />
      <button type="submit" class="primary square" aria-label={say(texts.send)}>
        <Icon name="send" />
      </button>
    </form>
  );
}
