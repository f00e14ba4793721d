// A session's journal as people read it. Events are shown without folding them, so each page can be read alone.

import { parseWithTables } from '../../adapters/markdown/parse.ts';
import type { Core } from '../../core.ts';
import type { ToolCall } from '../../model/model.ts';
import { asWritten, type Framed, splitAtTags } from '../../session/frame.ts';
import { type Input, isInput, readInbox } from '../../session/inbox.ts';
import type { Ending, SessionEvent } from '../../session/state.ts';
import { containing, sql } from '../../store/database.ts';
import { demandSession, named } from '../lookup.ts';
import { type Cursor, pageSize, readCursor, rowsToRead, toPage } from '../paging.ts';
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

function ofInput({ source, actor, text }: Pick<Input, 'source' | 'actor' | 'text'>): TimelineEvent & { type: 'input' } {
  return { type: 'input', source, people: actor?.people.map(named) ?? [], parts: partsOf(text) };
}

function ofEnding(ending: Ending): TimelineEvent[] {
  if (ending.outcome === 'failed') return [{ type: 'failed', reason: ending.reason }];
  return ending.outcome === 'stopped' ? [{ type: 'stopped', by: ending.by }] : [];
}

/** `unjudged` holds the last reply's calls. Each is checked or turned down next, in order. */
function timelineEvents(event: SessionEvent, unjudged: ToolCall[], mask: Core['mask']): TimelineEvent[] {
  switch (event.type) {
    case 'took':
      return event.inputs.map(ofInput);
    case 'note':
      return [{ type: 'note', parts: partsOf(event.text) }];
    case 'replied':
      unjudged.splice(0, Infinity, ...event.message.calls);
      // Masked first, because styles would cut a secret in two.
      return [
        { type: 'reply', model: event.model, usage: event.usage, text: parseWithTables(mask(event.message.text)) },
      ];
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

type Row = { epoch: number; at: number; events: string };

/** Takes and gives the oldest first. */
function itemsOf(rows: readonly Row[], unjudged: ToolCall[], mask: Core['mask']): TimelineItem[] {
  return rows.flatMap(({ epoch, at, events }) =>
    (JSON.parse(events) as SessionEvent[])
      .flatMap((event) => timelineEvents(event, unjudged, mask))
      .map((event, index) => ({ ...event, key: `${epoch}.${index}`, at })),
  );
}

/** The calls of the last reply before a page that are still to be judged on it. */
async function unjudgedBefore({ store, mask }: Core, id: string, epoch: number): Promise<ToolCall[]> {
  const rows = await store.all<Row>(sql`
    SELECT epoch, at, events FROM journal WHERE session_id = ${id} AND epoch < ${epoch} AND epoch >= (
      SELECT epoch FROM journal WHERE session_id = ${id} AND epoch < ${epoch} AND events LIKE '%"type":"replied"%'
      ORDER BY epoch DESC LIMIT 1
    ) ORDER BY epoch`);
  const unjudged: ToolCall[] = [];
  itemsOf(rows, unjudged, mask);
  return unjudged;
}

async function callBefore({ store, mask }: Core, id: string, epoch: number, call: string): Promise<TimelineItem['of']> {
  const rows = await store.all<Row>(sql`
    SELECT epoch, at, events FROM journal WHERE session_id = ${id} AND epoch < ${epoch}
      AND events LIKE '%"type":"checked"%' AND events LIKE ${containing(`"call":${JSON.stringify(call)}`)} ESCAPE '!'
    ORDER BY epoch DESC LIMIT 1`);
  const found = itemsOf(rows, [], mask).find((item) => item.type === 'call' && item.call === call);
  return found?.type === 'call' ? { name: found.name, input: found.input } : undefined;
}

/** What people have sent, and the session has been too busy to read. */
async function unreadItems({ store, clock }: Core, id: string): Promise<TimelineItem[]> {
  const at = clock.now();
  return (await readInbox(store, id, at))
    .filter(isInput)
    .filter(({ mail }) => mail.source === 'message' || mail.source === 'follow-up')
    .slice(-pageSize)
    .map(({ id, mail }) => ({ ...ofInput(mail), unread: true, key: `unread.${id}`, at }));
}

export async function readTimeline(core: Core, id: string, { before }: Cursor): Promise<Page<TimelineItem>> {
  // The MCP clients' journal is emptied after each call.
  if ((await demandSession(core, id)).kind === mcpKind) return { items: [] };
  const rows = await core.store.all<Row>(sql`
    SELECT epoch, at, events FROM journal WHERE session_id = ${id} AND epoch < CAST(${before} AS BIGINT)
    ORDER BY epoch DESC LIMIT ${rowsToRead}`);
  const { items, next } = toPage(rows, ({ epoch }) => [epoch]);
  const start = items.at(-1)?.epoch ?? 0;
  const steps = itemsOf(items.toReversed(), next ? await unjudgedBefore(core, id, start) : [], core.mask);

  const seen = new Set<string>();
  for (const step of steps) {
    if (!('call' in step) || seen.has(step.call)) continue;
    seen.add(step.call);
    if (step.type !== 'call') step.of = await callBefore(core, id, start, step.call);
  }
  const isNewest = before === readCursor().before;
  return { items: [...steps, ...(isNewest ? await unreadItems(core, id) : [])].reverse(), next };
}
