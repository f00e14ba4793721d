import * as z from 'zod';
import type { Core } from '../../core.ts';
import { nest } from '../../session/frame.ts';
import { mergeOrigins, noOrigin } from '../../session/origin.ts';
import { timezone } from '../../session/settings.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { readableBy } from '../../session/view.ts';
import { UserError } from '../../util/errors.ts';
import { fromWall } from '../../util/time.ts';
import { excerpts, keptSince, loggedOrigin } from './log.ts';
import { type Note, newestNotes, noteOrigin, notesOf } from './notes.ts';
import { searchLog } from './search.ts';
import { folded, wordsOf } from './words.ts';

const mostFound = 30;
const mostWords = 12;

/** A date, perhaps with a time, as the chat's clocks show it unless it names its own offset. */
export function parseSince(since: string, zone: string): number {
  const [, date = '', time = '00:00', offset] =
    /^(?:[a-z]{3} )?(\d{4}[-/]\d\d?[-/]\d\d?)(?:[T ](\d\d:\d\d[\d:.]*)\s?(Z|[+-]\d\d:\d\d)?)?$/i.exec(since) ?? [];
  const day = date.replace(/[-/](\d+)/g, (_, digits: string) => `-${digits.padStart(2, '0')}`);
  const shown = Date.parse(`${day}T${time}${offset ?? 'Z'}`);
  if (Number.isNaN(shown) || !z.iso.date().safeParse(day).success)
    throw new UserError('Give "since" as YYYY-MM-DD, or with a time as YYYY-MM-DD HH:MM.');
  return offset ? shown : fromWall(shown, zone);
}

function matches({ id, text, authors }: Note, words: readonly string[]): boolean {
  const all = folded([id, ...authors.map(({ name }) => name), text].join(' '));
  return words.every((word) => all.includes(word));
}

export function recall({ store, sessions, settings, gate }: Core): Tool {
  return tool({
    name: 'recall',
    description: "Search this chat's notes and past messages by a few words, or from a date (YYYY-MM-DD).",
    input: z.object({ query: z.string().max(500).optional(), since: z.string().trim().optional() }),
    parameters: { type: 'object', properties: { query: { type: 'string' }, since: { type: 'string' } } },
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    concurrent: true,
    async run(input, scope) {
      const { session, state, now } = scope;
      const words = wordsOf(input.query ?? '').slice(0, mostWords);
      const since = input.since ? parseSince(input.since, scope.settings.get(timezone)) : undefined;
      const chat = (await sessions.get(session.rootId)) ?? session;
      const isReadable = await readableBy(gate, scope);
      const matching = (await notesOf(store, chat.id)).filter(
        (note) => note.at >= (since ?? 0) && matches(note, words) && isReadable(noteOrigin(note), true),
      );
      const notes = matching.length > 0 ? newestNotes(scope, matching) : undefined;
      const rows = await searchLog(store, {
        chatId: chat.id,
        words,
        since,
        keptSince: keptSince(await settings.of(chat), now),
        exceptTurn: session.parentId ? 0 : state.turnCount,
        limit: mostFound + 1,
      });

      const found = rows.slice(0, mostFound).sort((a, b) => a.id - b.id);
      const beyond = rows[mostFound];
      const parts = [
        notes?.text,
        found.length > 0 && nest('context', { type: 'past messages' }, excerpts(scope, found)),
        beyond &&
          (since === undefined
            ? 'There are earlier ones. Add a word, or give "since" to read on from a date.'
            : `There are later ones. Go on with "since": "${new Date(beyond.at).toISOString()}".`),
      ];
      const result = parts.filter(Boolean).join('\n');
      if (!result) return { result: 'Nothing was found. Every word must match, so try fewer, shorter or other words.' };
      return { result, origin: mergeOrigins([notes?.origin ?? noOrigin, loggedOrigin(found)]) };
    },
  });
}
