// Styled text as Telegram entities, which need no escaping.
import type { MessageEntity } from 'grammy/types';
import { split } from './split.ts';
import { hasStyle, type Run, runsOf, type Span, type Styled, showableSpans } from './styled.ts';

export interface TelegramText {
  text: string;
  entities?: MessageEntity[];
}

// Telegram allows 100 entities, and about 9,500 characters of data in them. One entity is kept for a mention.
const maxEntities = 99;
const maxEntityData = 8000;

/** Telegram turns these into pings by itself, everywhere but in code and links. */
export const handlePattern = /(?<!\w)@\w{2,}/g;

export function renderTelegram(styled: Styled, limit: number): TelegramText[] {
  const { text, spans } = styled;
  const isBare = spans.length === 0 && text.length <= limit && !text.includes('@') && text.trim();
  if (isBare) return [{ text }];
  return split(styled, limit, loadOf).map((chunk) => ({ text: chunk.text, entities: entitiesOf(chunk) }));
}

function loadOf(chunk: Styled): number {
  const entities = entitiesOf(chunk);
  const data = entities.reduce((sum, entity) => sum + (entity.type === 'text_link' ? entity.url.length : 0) + 16, 0);
  return Math.max(entities.length / maxEntities, data / maxEntityData);
}

function entitiesOf(chunk: Styled): MessageEntity[] {
  const entities: MessageEntity[] = [];
  const latest = new Map<Span, MessageEntity>();
  for (const run of runsOf(chunk).flatMap((whole) => handlesAsCode(whole, chunk.text))) {
    for (const span of showableSpans(run)) {
      const entity = latest.get(span);
      if (entity && entity.offset + entity.length === run.start) entity.length += run.text.length;
      else {
        const opened = entityOf(span, run.start, run.text.length);
        latest.set(span, opened);
        entities.push(opened);
      }
    }
  }
  return entities;
}

function handlesAsCode(run: Run, text: string): Run[] {
  if (!run.text.includes('@') || hasStyle(run, 'code', 'block', 'link')) return [run];
  // A handle may go on in another style, as in `@**name**`.
  const withLookahead = text.slice(run.start, run.start + run.text.length + 2);
  const handles = [...withLookahead.matchAll(handlePattern)]
    .filter(({ index }) => index < run.text.length)
    .map(
      ({ index, 0: handle }): Span => ({
        type: 'code',
        start: index,
        end: Math.min(index + handle.length, run.text.length),
      }),
    );
  return runsOf({ text: run.text, spans: handles }).map((part) => ({
    text: part.text,
    start: run.start + part.start,
    spans: [...run.spans, ...part.spans],
  }));
}

const entityTypes = {
  bold: 'bold',
  italic: 'italic',
  strike: 'strikethrough',
  code: 'code',
  quote: 'blockquote',
} as const;

function entityOf(span: Span, offset: number, length: number): MessageEntity {
  if (span.type === 'link') return { type: 'text_link', offset, length, url: span.url };
  if (span.type === 'block') return { type: 'pre', offset, length, language: span.language };
  return { type: entityTypes[span.type], offset, length };
}
