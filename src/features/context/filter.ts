// A provider's content filter refuses a whole request and does not say why, so one remark could fail every later turn.
// Small side requests find the pieces to blame, and those alone are left out from then on.
import type { Core } from '../../core.ts';
import { ContentFiltered, ModelError } from '../../model/errors.ts';
import type { MediaFile } from '../../model/model.ts';
import { imagesIn } from '../../model/model.ts';
import { fingerprint } from '../../model/wire.ts';
import { variable } from '../../session/history.ts';
import type { Effect, Scope } from '../../session/hooks.ts';
import { inBoth } from '../../util/text.ts';
import { recordUsage } from '../usage/ledger.ts';
import { findCulprits } from './culprits.ts';
import { persona, personaSection, refusedPersona } from './persona.ts';
import { type Piece, piecesOf, withhold } from './pieces.ts';
import { filterPrompts } from './prompts.ts';

const mostProbes = 16;
/** The least that OpenAI takes. */
const probeTokens = 16;
const mostRemembered = 100;

/** Notes are shown again after a compaction, and `recall` finds old messages, so what was refused can come back. */
const refusedBefore = variable<string[]>('context.refused');
/** The refusals in a row that no probe could explain. */
export const unexplained = variable<number>('context.unexplained');

const printOf = ({ text }: Piece): string => fingerprint(text, 12);

class Prober {
  readonly usage: Effect[] = [];
  readonly #core: Core;
  readonly #scope: Scope;
  readonly #model: string;

  constructor(core: Core, scope: Scope, model: string) {
    this.#core = core;
    this.#scope = scope;
    this.#model = model;
  }

  /** Searches one group after another, and stops at the first that holds anything to blame. */
  async search(groups: readonly Piece[][]): Promise<Piece[]> {
    const { history } = this.#scope.state;
    const refuses = (pieces: readonly Piece[]): Promise<boolean> => {
      const pictured = pieces.flatMap(({ index, part }) => (part === 'images' && history[index]) || []);
      return this.refuses(pieces.map(({ text }) => text).join('\n'), imagesIn(pictured));
    };
    for (const group of groups) {
      const culprits = await findCulprits(group, refuses, mostProbes);
      if (culprits.length > 0) return culprits;
    }
    return [];
  }

  async refuses(text: string, images?: MediaFile[]): Promise<boolean> {
    const { state, signal } = this.#scope;
    try {
      const reply = await this.#core.models.generate({
        model: this.#model,
        system: filterPrompts.probe,
        messages: [{ role: 'user', text, images }],
        maxOutputTokens: probeTokens,
        signal,
      });
      this.usage.push(...(await recordUsage(this.#core, this.#scope, state.turn?.actor, reply)));
      return false;
    } catch (error) {
      // An outage proves nothing, so the search is left to a later turn.
      if (!(error instanceof ModelError) || error.failure !== 'rejected') throw error;
      return error instanceof ContentFiltered;
    }
  }
}

function requestsAmong({ state }: Scope, pieces: readonly Piece[]): Piece[] {
  return pieces.filter(({ index, isAsking }) => isAsking && index >= (state.turnStarts.at(-1) ?? 0));
}

/** What people have just asked, what else the model has yet to answer, and what the provider has accepted before. */
function groupsOf({ state: { history } }: Scope, pieces: readonly Piece[]): Piece[][] {
  const lastReply = history.findLastIndex(({ role }) => role === 'assistant');
  const fresh = pieces.filter(({ index }) => index >= lastReply);
  return [
    fresh.filter(({ isAsking }) => isAsking),
    fresh.filter(({ isAsking }) => !isAsking),
    pieces.filter(({ index }) => index < lastReply),
  ];
}

/**
 * When every probe passes, it was the model's answer that was refused. What led to that answer is blamed: first what
 * came with the request, then the request, and if later ones fare no better, ever more of what came before.
 */
function guess(scope: Scope, pieces: readonly Piece[], failures: number): Piece[] {
  const lastReply = scope.state.history.findLastIndex(({ role }) => role === 'assistant');
  const given = pieces.filter(({ index, isAsking }) => index > lastReply && !isAsking);
  if (given.length > 0) return given;
  return [...requestsAmong(scope, pieces), ...(failures < 3 ? [] : pieces.slice(-(4 ** (failures - 2))))];
}

export async function healRefusal(core: Core, scope: Scope, error: ContentFiltered): Promise<Effect[]> {
  const { state, settings, session } = scope;
  const pieces = piecesOf(state.history);
  const prober = new Prober(core, scope, error.model);
  const prints = refusedBefore.get(state) ?? [];
  const memory: Effect[] = [];

  let culprits = pieces.filter((piece) => piece.text && prints.includes(printOf(piece)));
  if (culprits.length === 0) {
    culprits = await prober.search(groupsOf(scope, pieces));
    const learned = culprits.filter(({ isAsking }) => !isAsking).map(printOf);
    if (learned.length > 0) memory.push(refusedBefore.set([...prints, ...learned].slice(-mostRemembered)));
  }
  if (culprits.length === 0) {
    const section = personaSection(core)(scope);
    if (section && (await prober.refuses(section))) {
      core.log.warn('A chat goes on without its persona, which the content filter refuses.', { session: session.id });
      return [...prober.usage, refusedPersona.set(settings.get(persona))];
    }
    const failures = unexplained.get(state) ?? 0;
    culprits = guess(scope, pieces, failures);
    memory.push(unexplained.set(failures + 1));
  }
  core.log.info('What a content filter refused is left out.', { session: session.id, pieces: culprits.length });

  const requests = requestsAmong(scope, pieces);
  const isHopeless = culprits.length === 0 || (requests.length > 0 && requests.every((one) => culprits.includes(one)));
  const ending: Effect = { type: 'ending', ending: { outcome: 'failed', reason: inBoth(error.text) } };
  return [...prober.usage, ...memory, ...withhold(state.history, culprits), ...(isHopeless ? [ending] : [])];
}
