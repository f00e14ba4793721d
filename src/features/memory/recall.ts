import * as z from 'zod';
import type { Core } from '../../core.ts';
import { type Framed, nest } from '../../session/frame.ts';
import { mergeOrigins, noOrigin } from '../../session/origin.ts';
import { timezone } from '../../session/settings.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import { readableBy } from '../../session/view.ts';
import { UserError } from '../../util/errors.ts';
import { bytesOf } from '../output/clip.ts';
import { pageBytes } from '../output/read-output.ts';
import { loggedOrigin } from './archive.ts';
import { notesFor } from './audience.ts';
import { excerpts, keptSince } from './log.ts';
import { type Note, newestNotes, noteOrigin } from './notes.ts';
import { type Reach, searchableChats } from './reach.ts';
import { namedPeriods, parseTime } from './search/dates.ts';
import { indexNewest } from './search/indexer.ts';
import { type Meaning, questionEmbedder } from './search/meaning.ts';
import { formOf } from './search/question.ts';
import { rarity, wordScore } from './search/ranking.ts';
import { endOfTime, type Found, type Near, readArchive, type Source, searchArchive } from './search/search.ts';
import type { VectorIndex } from './search/vectors.ts';
import { queryTerms, termsOf } from './search/words.ts';
import { pageOf, transcript } from './transcript.ts';

const stillIndexing = 'Older messages are still being indexed and may be missing. Try again in a few minutes.';

const limits = { usual: 20, ranked: 100, read: 1000 };

/** Models fill the arguments that they do not need with null or an empty string. */
const optionalText = z.string().trim().nullish();

const input = z.object({
  query: optionalText,
  since: optionalText,
  until: optionalText,
  chat: z.coerce.string().trim().nullish(),
  limit: z.coerce.number().int().min(1).nullish(),
});

/** The notes that hold some of the terms, with the best last. */
function rankNotes(notes: readonly Note[], terms: readonly string[]): Note[] {
  const texts = notes.map(({ id, text, authors }) => termsOf([id, ...authors.map(({ name }) => name), text].join(' ')));
  const holding = (term: string): number => texts.filter((text) => text.includes(term)).length;
  const weights = new Map(terms.map((term) => [term, rarity(holding(term), notes.length)]));
  return notes
    .map((note, index) => ({ note, score: wordScore(texts[index] ?? [], weights) }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => a.score - b.score)
    .map(({ note }) => note);
}

/** One frame for each chat. Another chat's frame names it. */
function byChat(
  scope: CallScope,
  reaches: readonly Reach[],
  found: readonly Found[],
  show: (rows: Found[]) => Framed[],
) {
  return reaches.map(({ chat }) => {
    const rows = found.filter(({ chatId }) => chatId === chat.id);
    const name = chat.id === scope.session.rootId ? undefined : chat.name;
    return rows.length > 0 && nest('context', { type: 'past messages', chat: name }, show(rows));
  });
}

export function recall(core: Core, vectors: VectorIndex): Tool {
  const { store, settings, gate } = core;
  const meaningOf = questionEmbedder(core);

  function sourcesOf({ session, state, now }: CallScope, reaches: readonly Reach[], since: number, until: number) {
    const sourceOf = async ({ chat, earliest, afterId }: Reach): Promise<Source> => ({
      chatId: chat.id,
      afterId,
      since: Math.max(since, earliest),
      until,
      keptSince: keptSince(await settings.of(chat), now),
      exceptTurn: chat.id === session.id ? state.turnCount : 0,
    });
    return Promise.all(reaches.map(sourceOf));
  }

  async function findNotes(scope: CallScope, terms: readonly string[] | undefined, since: number, until: number) {
    const isReadable = await readableBy(gate, scope);
    const notes = (await notesFor(core, scope.session)).filter(
      (note) => note.at >= since && note.at <= until && isReadable(noteOrigin(note), true),
    );
    const matching = terms ? rankNotes(notes, terms) : notes;
    return matching.length > 0 ? newestNotes(scope, matching) : undefined;
  }

  return tool({
    name: 'recall',
    description: 'Search notes, past messages and files by query, or read since/until YYYY-MM-DD.',
    input,
    parameters: {
      type: 'object',
      properties: {
        query: { type: 'string' },
        since: { type: 'string' },
        until: { type: 'string' },
        chat: { type: 'string' },
        limit: { type: 'integer' },
      },
    },
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    concurrent: true,
    async run({ query, limit, ...given }, scope) {
      const zone = scope.settings.get(timezone);
      const since = given.since ? parseTime(given.since, zone) : 0;
      const until = given.until ? parseTime(given.until, zone, 'until') : endOfTime;
      if (since > until) throw new UserError('"since" is later than "until". Swap them.');
      const reaches = await searchableChats(core, scope, given.chat || undefined);
      const sources = await sourcesOf(scope, reaches, since, until);
      const terms = query ? queryTerms(query) : undefined;
      const notes = await findNotes(scope, terms, since, until);

      const chatIds = sources.map(({ chatId }) => chatId);
      const indexed = await Promise.all(chatIds.map((id) => indexNewest(core, id, scope.signal)));
      const caveat = indexed.some((progress) => progress !== 'done') && stillIndexing;

      let found: Found[];
      let meaning: Meaning | undefined;
      let more: string | undefined;
      if (query && terms) {
        // The words are looked up while the model embeds the question.
        const embedding = meaningOf(scope, chatIds, query);
        const nearest = (source: Source): Promise<Near[]> =>
          embedding.then((meant) => (meant ? vectors.nearest(source, meant.model, meant.vector) : []));
        const question = { terms, nearest, ...formOf(query), ...namedPeriods(query, zone, scope.now) };
        const most = Math.min(limit ?? limits.usual, limits.ranked);
        [found, meaning] = await Promise.all([searchArchive(store, sources, question, most), embedding]);
      } else {
        const most = Math.min(limit ?? (given.since ? limits.read : limits.usual), limits.read);
        const rows = await readArchive(store, sources, given.since ? 'oldest' : 'newest', most + 1);
        const room = pageBytes(scope) - bytesOf(notes?.text ?? '');
        ({ found, more } = pageOf(rows, most, room, Boolean(given.since)));
      }
      const effects = meaning?.changes;
      const shown = byChat(scope, reaches, found, (rows) => (query ? excerpts(scope, rows) : transcript(rows)));
      const result = [notes?.text, ...shown, more, caveat].filter(Boolean).join('\n');
      if (!result) return { result: 'Nothing was found. Try other words, or a wider period.', effects };
      return { result, effects, origin: mergeOrigins([notes?.origin ?? noOrigin, loggedOrigin(found)]) };
    },
  });
}
