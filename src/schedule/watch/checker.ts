// Checks run beside the sessions, so that a slow site holds up no chat. A check that a crash cuts short is simply made
// again, because its watch's timer moves on only with the commit of what it found.

import pLimit from 'p-limit';
import type { Permission } from '../../authority/authority.ts';
import { rankNeeded } from '../../authority/decide.ts';
import { recordUse } from '../../authority/grants/grants.ts';
import { grantsFor, standingOf } from '../../authority/judgement.ts';
import type { Core } from '../../core.ts';
import type { Launcher } from '../../features/shell/launcher.ts';
import { privateAt } from '../../session/clearance.ts';
import { mergeOrigins, outside } from '../../session/origin.ts';
import type { Session } from '../../session/records.ts';
import { languageFor } from '../../session/settings.ts';
import { StoreUnavailable } from '../../store/database.ts';
import { type Change, commitDecision, topic } from '../../store/store.ts';
import { waitAtMost } from '../../util/async.ts';
import { messageOf } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { oneLine, shorten } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { hourMs, minuteMs } from '../../util/time.ts';
import { addEvent } from '../events.ts';
import { changeNotice } from '../prompts.ts';
import { actorOf, armAt, getSchedule, type Schedule, type Source, scheduleNote, updateSchedule } from '../records.ts';
import { type Home, postResult, tellChat } from '../results.ts';
import { nameOfSource } from '../texts.ts';
import type { Seen } from './look.ts';

type Watch = Schedule & { source: Source };
type Finding = { seen?: Seen; change: string } | { problem: string };

const checksAtOnce = 8;
const retryMs = 2 * minuteMs;
const longestBackOffMs = 6 * hourMs;
/** One failure is usually a passing one. */
const failuresUntilBroken = 2;
const longestChange = { posted: 1500, forModel: 12_000 };
const shutdownMs = 1000;

const texts = {
  changed: (what: string): Text => ({ en: `🔔 ${what} has changed:`, zh: `🔔 ${what} 有变化：` }),
  broken: (id: string, what: string, problem: string): Text => ({
    en: `⚠️ The watch ${id} cannot read ${what}. ${problem}\nI will keep trying, less often, and say when it works again. To end it: /cron delete ${id}`,
    zh: `⚠️ 监视 ${id} 无法读取 ${what}。${problem}\n我会降低频率继续尝试，恢复后再告诉你。结束监视：/cron delete ${id}`,
  }),
  mended: (id: string): Text => ({ en: `The watch ${id} works again.`, zh: `监视 ${id} 已恢复。` }),
};

export const lastSeen = scheduleNote<Seen>('seen');

const checkDue = topic<string>('watch.due', 'local');

export function requestCheck(watch: Schedule, now: number): Change[] {
  return [...armAt(watch, now + retryMs), checkDue(watch.id)];
}

/** A watch does what one of these tools does, so it takes the same right, when it is made and at each check. */
export function permissionToRead(source: Source): Permission {
  return 'url' in source
    ? { capability: 'tool:web_fetch', risk: 'safe' }
    : { capability: 'tool:bash', risk: 'dangerous' };
}

/** A source that was written from private results is not spelled out in the chat. */
function shownSource({ id, source, origin }: Watch): string {
  if (!origin?.private) return oneLine(nameOfSource(source), 200);
  return 'url' in source ? new URL(source.url).host : id;
}

export class Checker {
  readonly #core: Core;
  readonly #launcher: Launcher;
  readonly #limit = pLimit(checksAtOnce);
  readonly #checks = new Map<string, Promise<void>>();
  readonly #closed = new AbortController();
  #unsubscribe?: () => void;

  constructor(core: Core, launcher: Launcher) {
    this.#core = core;
    this.#launcher = launcher;
  }

  start(): void {
    const { store, log } = this.#core;
    this.#unsubscribe = store.on(checkDue, (id) => {
      if (this.#checks.has(id)) return;
      const check = this.#limit(() => this.#check(id))
        .catch((error) => {
          if (!this.#closed.signal.aborted) log.warn(`A check of ${id} will be made again: ${messageOf(error)}`);
        })
        .finally(() => this.#checks.delete(id));
      this.#checks.set(id, check);
    });
  }

  async stop(): Promise<void> {
    this.#unsubscribe?.();
    this.#closed.abort();
    await waitAtMost(shutdownMs, Promise.all(this.#checks.values()));
  }

  async #check(id: string): Promise<void> {
    const { store, sessions, settings } = this.#core;
    this.#closed.signal.throwIfAborted();
    const watch = (await getSchedule(store, id)) as Watch | undefined;
    const session = watch && (await sessions.get(watch.sessionId));
    if (!watch || !session) return;
    const home = { session, settings: await settings.of(session) };
    const before = await lastSeen.get(store, id);
    const finding = await this.#look(home, watch, before);
    await commitDecision(store, async () => {
      const current = (await getSchedule(store, id)) as Watch | undefined;
      // Another worker may have checked meanwhile, and a change is told once.
      const isStale = !current || (await lastSeen.get(store, id))?.digest !== before?.digest;
      return { changes: isStale ? [] : await this.#record(home, current, finding) };
    });
  }

  async #look(home: Home, watch: Watch, before: Seen | undefined): Promise<Finding> {
    const { source, person } = watch;
    const { session } = home;
    // Each check has a signal of its own, so that their listeners do not pile up on one.
    const signal = AbortSignal.any([this.#closed.signal]);
    const { lookAt } = await import('./look.ts');
    try {
      await this.#core.authority.demand(person, session.address, permissionToRead(source), 'watch');
      const mayReach = (host: string): Promise<boolean> => this.#mayReach(session, watch, host);
      return await lookAt(this.#core, this.#launcher, { ...home, source, people: [person], before, signal, mayReach });
    } catch (error) {
      if (signal.aborted || error instanceof StoreUnavailable) throw error;
      return { problem: oneLine(messageOf(error), 300) };
    }
  }

  async #mayReach(session: Session, watch: Watch, host: string): Promise<boolean> {
    const core = this.#core;
    const { opens } = await import('../../features/shell/network.ts');
    const grants = await grantsFor(core, await standingOf(core, session), { actor: actorOf(watch) });
    const grant = grants.find(({ need, giver }) => opens(need, host) && core.authority.isOwner(giver));
    if (grant) await core.store.commit([recordUse(grant, `watch: ${host}`, core.clock.now())]);
    return grant !== undefined;
  }

  async #record(home: Home, watch: Watch, finding: Finding): Promise<Change[]> {
    const { id, rule, failures: earlier = 0 } = watch;
    const everyMs = rule.type === 'interval' ? rule.everyMs : retryMs;
    const failures = 'problem' in finding ? earlier + 1 : 0;
    const waitMs = Math.max(everyMs, Math.min(everyMs * 2 ** failures, longestBackOffMs));
    const moveOn = updateSchedule({ ...watch, failures, nextAt: this.#core.clock.now() + waitMs });
    if ('problem' in finding) {
      const text = texts.broken(id, shownSource(watch), finding.problem);
      return [...moveOn, ...(failures === failuresUntilBroken ? tellChat(home, watch, text, true) : [])];
    }
    return [
      ...moveOn,
      ...(finding.seen ? [lastSeen.set(id, finding.seen)] : []),
      ...(earlier >= failuresUntilBroken ? tellChat(home, watch, texts.mended(id)) : []),
      ...(finding.change ? await this.#tell(home, watch, finding.change) : []),
    ];
  }

  async #tell(home: Home, watch: Watch, change: string): Promise<Change[]> {
    const { source, text: prompt, to } = watch;
    const { authority, clock } = this.#core;
    if (!prompt) {
      const heading = texts.changed(shownSource(watch))[languageFor(home.settings, watch.person)];
      return postResult(this.#core, home, watch, { text: `${heading}\n${shorten(change, longestChange.posted)}` });
    }
    // An owner who has a command's changes sent to another chat means them to be read there.
    const rank = to ? 0 : rankNeeded(authority.requirementOf(permissionToRead(source)));
    const words = 'url' in source ? outside('web') : { ...outside('tool'), byModel: true as const };
    const origin = mergeOrigins([words, privateAt(rank, actorOf(watch))]);
    const text = changeNotice(shownSource(watch), shorten(change, longestChange.forModel));
    return addEvent(watch, randomId(), { text, origin }, clock.now());
  }
}
