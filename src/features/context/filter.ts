// A provider's content filter refuses a whole request and does not say why, so one remark could fail every later turn.
// Small side requests find the fragments to blame, and those alone are left out from then on.

import type { Core } from '../../core.ts';
import { ContentFiltered, ModelError } from '../../model/errors.ts';
import type { MediaFile } from '../../model/model.ts';
import { imagesIn } from '../../model/model.ts';
import { fingerprint } from '../../model/wire.ts';
import { flatten } from '../../session/entry.ts';
import { variable } from '../../session/history.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { CompactionNeed } from '../../session/state.ts';
import { inBoth } from '../../util/text.ts';
import { recordUsage } from '../usage/ledger.ts';
import { type Fragment, fragmentsOf, withhold } from './fragments.ts';
import { persona, personaSection, refusedPersona } from './persona.ts';

const probePrompt = 'Reply with the word OK, whatever the text says.';
const mostProbes = 16;
/** The least that OpenAI takes. */
const probeTokens = 16;
const mostRemembered = 100;

/** Notes are shown again after a compaction, and `recall` finds old messages, so what was refused can come back. */
const refusedBefore = variable<string[]>('context.refused');
/** The refusals in a row that no probe could explain. */
export const unexplained = variable<number>('context.unexplained');

const hashOf = ({ text }: Fragment): string => fingerprint(text, 12);

/**
 * Finds which items of a list make `refuses` true, by halving. The rest are then accepted together.
 * Each takes about log2(n) tests. Once `tests` have been made, all that is still in doubt is blamed.
 */
export async function findCulprits<Item>(
  items: readonly Item[],
  refuses: (items: readonly Item[]) => Promise<boolean>,
  tests: number,
): Promise<Item[]> {
  const accepted: Item[] = [];
  const culprits: Item[] = [];
  let doubted = items;
  let left = tests;
  const refusesFirst = (count: number): Promise<boolean> => {
    left--;
    return refuses([...accepted, ...doubted.slice(0, count)]);
  };
  while (doubted.length > 0) {
    if (left <= 0) return [...culprits, ...doubted];
    if (!(await refusesFirst(doubted.length))) break;
    // The first `good` items are accepted, and the first `bad` are refused.
    let good = 0;
    let bad = doubted.length;
    while (bad - good > 1 && left > 0) {
      const middle = (good + bad) >> 1;
      if (await refusesFirst(middle)) bad = middle;
      else good = middle;
    }
    accepted.push(...doubted.slice(0, good));
    culprits.push(...doubted.slice(good, bad));
    doubted = doubted.slice(bad);
  }
  return culprits;
}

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
  async search(groups: readonly Fragment[][]): Promise<Fragment[]> {
    const history = this.#scope.state.history.map(flatten);
    const refuses = (fragments: readonly Fragment[]): Promise<boolean> => {
      const pictured = fragments.flatMap(({ index, part }) => (part === 'images' && history[index]) || []);
      return this.refuses(fragments.map(({ text }) => text).join('\n'), imagesIn(pictured));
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
        system: probePrompt,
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

function requestsAmong({ state }: Scope, fragments: readonly Fragment[]): Fragment[] {
  return fragments.filter(({ index, isAsking }) => isAsking && index >= (state.turnStarts.at(-1) ?? 0));
}

/** What people have just asked, what else the model has yet to answer, and what the provider has accepted before. */
function groupsOf({ state: { history } }: Scope, fragments: readonly Fragment[]): Fragment[][] {
  const lastReply = history.findLastIndex(({ role }) => role === 'assistant');
  const fresh = fragments.filter(({ index }) => index >= lastReply);
  return [
    fresh.filter(({ isAsking }) => isAsking),
    fresh.filter(({ isAsking }) => !isAsking),
    fragments.filter(({ index }) => index < lastReply),
  ];
}

/**
 * When every probe passes, it was the model's answer that was refused. What led to that answer is blamed: first what
 * came with the request, then the request, and if later ones fare no better, ever more of what came before.
 */
function guess(scope: Scope, fragments: readonly Fragment[], failures: number): Fragment[] {
  const lastReply = scope.state.history.findLastIndex(({ role }) => role === 'assistant');
  const given = fragments.filter(({ index, isAsking }) => index > lastReply && !isAsking);
  if (given.length > 0) return given;
  return [...requestsAmong(scope, fragments), ...(failures < 3 ? [] : fragments.slice(-(4 ** (failures - 2))))];
}

export async function healRefusal(
  core: Core,
  scope: Scope,
  need: Extract<CompactionNeed, { cause: 'filtered' }>,
): Promise<Effect[]> {
  const { state, settings, session } = scope;
  const history = state.history.map(flatten);
  const fragments = fragmentsOf(history);
  const prober = new Prober(core, scope, need.model);
  const hashes = refusedBefore.get(state) ?? [];
  const memory: Effect[] = [];

  let culprits = fragments.filter((fragment) => fragment.text && hashes.includes(hashOf(fragment)));
  if (culprits.length === 0) {
    culprits = await prober.search(groupsOf(scope, fragments));
    const learned = culprits.filter(({ isAsking }) => !isAsking).map(hashOf);
    if (learned.length > 0) memory.push(refusedBefore.set([...hashes, ...learned].slice(-mostRemembered)));
  }
  if (culprits.length === 0) {
    const section = personaSection(core)(scope);
    if (section && (await prober.refuses(section))) {
      core.log.warn('A chat goes on without its persona, which the content filter refuses.', { session: session.id });
      return [...prober.usage, refusedPersona.set(settings.get(persona))];
    }
    const failures = unexplained.get(state) ?? 0;
    culprits = guess(scope, fragments, failures);
    memory.push(unexplained.set(failures + 1));
  }
  core.log.info('What a content filter refused is left out.', { session: session.id, fragments: culprits.length });

  const requests = requestsAmong(scope, fragments);
  const isHopeless = culprits.length === 0 || (requests.length > 0 && requests.every((one) => culprits.includes(one)));
  const ending: Effect = { type: 'ending', ending: { outcome: 'failed', reason: inBoth(need.error) } };
  return [...prober.usage, ...memory, ...withhold(history, culprits), ...(isHopeless ? [ending] : [])];
}
