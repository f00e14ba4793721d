import type { VNode } from 'preact';
import type { Line, WindowName, WindowView } from '../../shapes.ts';
import { say } from '../data/language.ts';
import { StyledText } from '../parts/styled-text.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { Bubble, Message } from './message.tsx';

interface Props {
  window: WindowName;
  view: WindowView;
  speakerId?: string;
  onQuote(line: Line): void;
}

export function Transcript({ window, view: { items, preview, working }, speakerId, onQuote }: Props): VNode {
  return (
    <ol class="messages" aria-busy={working}>
      {items.toReversed().map((line) => (
        <Message key={line.id} window={window} line={line} speakerId={speakerId} onQuote={() => onQuote(line)} />
      ))}
      {(preview || working) && (
        <Bubble>{preview ? <StyledText styled={preview} /> : <p class="loading">{say(texts.chat.working)}</p>}</Bubble>
      )}
    </ol>
  );
}
