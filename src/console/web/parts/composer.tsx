// The field in which a message is written. What is in it outlasts a visit to another screen.
import type { RefObject, VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import { useKept } from '../data/kept.ts';
import { say } from '../data/language.ts';
import { pageTexts as texts } from '../texts/page.ts';
import { Icon } from './icon.tsx';
import { TextArea } from './inputs.tsx';
import { sentFrom } from './layout.tsx';

interface Props {
  /** Its draft is kept under this name, and a `Scrollback` follows it by this name. */
  name: string;
  label: Text;
  field?: RefObject<HTMLTextAreaElement | null>;
  /** There is something to send besides words. */
  hasFiles?: boolean;
  /** Resolves to whether it was taken. If not, the words come back. */
  send(text: string): Promise<boolean>;
}

export function Composer({ name, label, field, hasFiles, send }: Props): VNode {
  const draft = useKept(`${name} draft`, '');

  async function submit(event: Event): Promise<void> {
    event.preventDefault();
    const text = draft.value;
    if (!text.trim() && !hasFiles) return;
    draft.set('');
    if (await send(text)) sentFrom.set(name);
    else draft.set([text, draft.value].filter(Boolean).join('\n'));
  }

  return (
    <form class="composer" onSubmit={submit}>
      <TextArea ref={field} label={label} value={draft.value} onValue={(text) => draft.set(text)} />
      <button type="submit" class="primary square" aria-label={say(texts.send)}>
        <Icon name="send" />
      </button>
    </form>
  );
}
