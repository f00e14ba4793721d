// A session's journal as people read it. Events are shown without folding them, so each page can be read alone.

import { parseMarkdown } from '../../adapters/markdown/parse.ts';
import type { Core } from '../../core.ts';
import type { ToolCall } from '../../model/model.ts';
import { asWritten, type Framed, splitAtTags } from '../../session/frame.ts';
import type { Ending, SessionEvent } from '../../session/state.ts';
import { sql } from '../../store/database.ts';
import { demandSession, named } from '../lookup.ts';
import { type Cursor, rowsToRead, toPage } from '../paging.ts';
import { mcpKind } from '../places.ts';
import type { Page, Part, TimelineEvent, TimelineItem } from '../shapes.ts';

function partsOf(text: Framed): Part[] {
  const open: string[] = [];
  return splitAtTags(text).flatMap((part, index) => {
    if (index % 2 === 0) return part.trim() ? { frame: open.at(-1) ?? 'message', text: asWritten(part.trim()) } : [];
    if (part.startsWith('</')) open.pop();
    // Whatever lies within a context is no part of the message itself.
    else open.push(open.includes('context') ? 'context' : (/\w+/.exec(part)?.[0] ?? ''));
    return [];
  });
}

function ofEnding(ending: Ending): TimelineEvent[] {
  if (ending.outcome === 'failed') return [{ type: 'failed', reason: ending.reason }];
  return ending.outcome === 'stopped' ? [{ type: 'stopped', by: ending.by }] : [];
}

/** `unjudged` holds the last reply's calls. Each is checked or turned down next, in order. */
function timelineEvents(event: SessionEvent, unjudged: ToolCall[], mask: Core['mask']): TimelineEvent[] {
  switch (event.type) {
    case 'took':
      return event.inputs.map(({ source, actor, text }) => ({
        type: 'input',
        source,
        people: actor?.people.map(named) ?? [],
        parts: partsOf(text),
      }));
    case 'note':
      return [{ type: 'note', parts: partsOf(event.text) }];
    case 'replied':
      unjudged.splice(0, Infinity, ...event.message.calls);
      // Masked first, because styles would cut a secret in two.
      return [{ type: 'reply', model: event.model, usage: event.usage, text: parseMarkdown(mask(event.message.text)) }];
    case 'checked':
      unjudged.shift();
      return [{ type: 'call', call: event.call, name: event.name, input: JSON.stringify(event.input ?? {}) }];
    case 'held':
    case 'parked':
    case 'detached':
      return [{ type: event.type, call: event.call }];
    case 'cleared':
      return [{ type: 'cleared', call: event.call, people: event.runsAs.people.map(named) }];
    case 'result': {
      const { call, text, isError, refused } = event;
      const made = unjudged.shift();
      const result: TimelineEvent = {
        type: 'result',
        call,
        text,
        outcome: refused ? 'refused' : isError ? 'error' : 'ok',
      };
      return made ? [{ type: 'call', call, name: made.name, input: made.arguments }, result] : [result];
    }
    case 'closed':
      unjudged.length = 0;
      return [{ type: 'result', call: event.call, text: event.text, outcome: 'stopped' }];
    case 'ending':
      return ofEnding(event.ending);
    case 'checkpoint':
    case 'rewound':
      return [{ type: event.type }];
    default:
      return [];
  }
}

export async function readTimeline(core: Core, id: string, { before }: Cursor): Promise<Page<TimelineItem>> {
  // The MCP clients' journal is emptied after each call.
  if ((await demandSession(core, id)).kind === mcpKind) return { items: [] };
  const rows = await core.store.all<{ epoch: number; at: number; events: string }>(sql`
    SELECT epoch, at, events FROM journal WHERE session_id = ${id} AND epoch < CAST(${before} AS BIGINT)
    ORDER BY epoch DESC LIMIT ${rowsToRead}`);
  const { items, next } = toPage(rows, ({ epoch }) => [epoch]);
  const unjudged: ToolCall[] = [];
  const steps = items
    .toReversed()
    .flatMap(({ epoch, at, events }) =>
      (JSON.parse(events) as SessionEvent[])
        .flatMap((event) => timelineEvents(event, unjudged, core.mask))
        .map((event, index) => ({ ...event, key: `${epoch}.${index}`, at })),
    );
  return { items: steps.reverse(), next };
}
