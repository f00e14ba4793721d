// Connects adapters to the rest of Errand.
// Every inbound event is stored, with all that it causes, in one commit, before the platform is told that it arrived.

import type { Adapter, AdapterHost, Health, Inbound, InboundMove } from '../adapters/adapter.ts';
import { type Connection, healthChanged } from '../adapters/platforms.ts';
import { type Address, isLocal, placeOf } from '../chat.ts';
import { movePlaceSettings } from '../config/settings/settings.ts';
import type { Core } from '../core.ts';
import { allCommands, platformServed } from '../feature.ts';
import { collect } from '../session/combine.ts';
import { redirect } from '../session/outbox.ts';
import { moveChat, selectSessions } from '../session/records.ts';
import { StoreUnavailable } from '../store/database.ts';
import { type Change, commitDecision } from '../store/store.ts';
import { untilAborted } from '../util/async.ts';
import { within } from '../util/clock.ts';
import { messageOf } from '../util/errors.ts';
import { minuteMs } from '../util/time.ts';
import { receiveJoin } from './inbound/access.ts';
import { Claims } from './inbound/claims.ts';
import { giveUp } from './inbound/giving-up.ts';
import { type Received, receiveMessage, receivePress } from './inbound/pipeline.ts';
import { EventQueue } from './inbound/queue.ts';
import { receiveRevision } from './inbound/revisions.ts';
import { knownChats, markSeen, wasSeen } from './inbound/seen.ts';
import { OutboxSender } from './outbound/sender.ts';

const longestHandlingMs = minuteMs;
/** A failed system call, such as one with too many open files, may succeed when it is tried again. */
const mostAttempts = 3;

export class Gateway {
  readonly #core: Core;
  readonly #claims: Claims;
  readonly #queue: EventQueue;

  constructor(core: Core) {
    this.#core = core;
    this.#claims = new Claims(core);
    this.#queue = new EventQueue(core, (event, refusal) =>
      refusal ? this.#giveUp(event, refusal) : this.#receive(event),
    );
  }

  /** Receives from one platform and delivers to it until `signal` aborts. Its failures never reach another platform. */
  async serve(adapter: Adapter, signal: AbortSignal): Promise<void> {
    this.#claims.follow(adapter.platform);
    const host = this.#hostFor(adapter.platform, (health) => this.#reportHealth(connection, health));
    const sender: OutboxSender = new OutboxSender(this.#core, adapter, host, () => connection.health.state === 'up');
    const connection: Connection = {
      adapter,
      sender,
      health: { state: 'connecting' },
      claimCode: () => this.#claims.codeFor(adapter.platform),
    };
    const remove = this.#core.platforms.add(connection);

    // The connection outlasts the sender, which may still be waiting for a receipt.
    const disconnect = new AbortController();
    const running = adapter
      .run(host, disconnect.signal)
      .catch((error) => host.reportHealth({ state: 'down', detail: messageOf(error) }));
    try {
      this.#core.store.announce(platformServed(adapter.platform));
      await sender.start();
      await untilAborted(signal);
    } finally {
      await sender.stop();
      disconnect.abort();
      await running;
      remove();
    }
  }

  /** Opens or closes each served platform's claim, after a change to the owners. */
  followOwners(): void {
    for (const { adapter } of this.#core.platforms.connections) this.#claims.follow(adapter.platform);
  }

  #reportHealth(connection: Connection, reported: Health): void {
    const { log, store, mask } = this.#core;
    const health = { ...reported, detail: reported.detail && mask(reported.detail) };
    if (health.state === connection.health.state && health.detail === connection.health.detail) return;
    connection.health = health;
    const { platform } = connection.adapter;
    const detail = health.detail ? ` ${health.detail}` : '';
    if (health.state === 'down') log.error(`${platform} is down.${detail}`);
    else if (health.state === 'up' && !isLocal(platform)) log.info(`${platform} is connected.${detail}`);
    store.announce(healthChanged({ platform, health }));
  }

  #hostFor(platform: string, reportHealth: AdapterHost['reportHealth']): AdapterHost {
    const commands = allCommands(this.#core);
    // The backlog goes first, to keep each chat's order. If it cannot be read, the next event tries again.
    let resuming: Promise<void> | undefined;
    const resume = (): Promise<void> => {
      resuming ??= this.#queue.resume(platform).catch((error) => {
        resuming = undefined;
        throw error;
      });
      return resuming;
    };
    resume().catch((error) => this.#core.log.warn(`The backlog of ${platform} waits: ${messageOf(error)}`));
    return {
      log: this.#core.log,
      reportHealth,
      emit: (event) => resume().then(() => this.#queue.add(event)),
      commands: commands.map(({ name, usage, help }) => ({ name, usage, help })),
      complete: (name, typed) =>
        (commands.find((command) => command.name === name)?.complete?.() ?? []).filter((word) =>
          word.toLowerCase().includes(typed.toLowerCase()),
        ),
      knownChats: () => knownChats(this.#core.store, platform),
      keptMessages: async (address) => {
        const chat = await this.#core.sessions.chatAt(address);
        return chat ? collect(this.#core.features, (feature) => feature.keptMessages?.(chat)) : [];
      },
    };
  }

  /** Rejects only if the store is down. Any other failure is final, or the platform would offer the event forever. */
  async #receive(event: Inbound, attempt = 1): Promise<string | undefined> {
    const limit = { clock: this.#core.clock, ms: longestHandlingMs, late: () => new Error('It took over a minute.') };
    try {
      return await this.#commitOnce(event, () => within(limit, () => this.#handle(event)));
    } catch (error) {
      if (error instanceof StoreUnavailable) throw error;
      const mayPass = 'syscall' in Object(error) && attempt < mostAttempts;
      return mayPass ? this.#receive(event, attempt + 1) : this.#giveUp(event, error);
    }
  }

  async #giveUp(event: Inbound, error: unknown): Promise<string | undefined> {
    try {
      return await this.#commitOnce(event, () => giveUp(this.#core, event, error));
    } catch (problem) {
      if (problem instanceof StoreUnavailable) throw problem;
      this.#core.log.error('An event could not even be kept as a dead letter, and was left out.', { error: problem });
      return undefined;
    }
  }

  async #commitOnce(event: Inbound, handle: () => Promise<Received>): Promise<string | undefined> {
    const { store, clock } = this.#core;
    const decide = async (): Promise<Received> => {
      if (await wasSeen(store, event)) return { changes: [] };
      const { changes, answer } = await handle();
      return { changes: changes.length > 0 ? [markSeen(event, clock.now()), ...changes] : [], answer };
    };
    return (await commitDecision(store, decide)).answer;
  }

  async #handle(event: Inbound): Promise<Received> {
    switch (event.type) {
      case 'inbound:message':
        return { changes: await receiveMessage(this.#core, this.#claims, event) };
      case 'inbound:edit':
      case 'inbound:deletion':
        return { changes: await receiveRevision(this.#core, event) };
      case 'inbound:press':
        return receivePress(this.#core, event);
      case 'inbound:join':
        return { changes: await receiveJoin(this.#core, event) };
      case 'inbound:members':
        return { changes: await collect(this.#core.features, (feature) => feature.membersChanged?.(event)) };
      case 'inbound:move':
        return { changes: await this.#move(event) };
      case 'inbound:fault':
        throw new Error(`It could not be read: ${event.error}`);
    }
  }

  async #move({ address, to: chat }: InboundMove): Promise<Change[]> {
    const { sessions, features } = this.#core;
    const from: Address = { ...address, thread: undefined };
    const to = { ...from, chat };
    const changes = [movePlaceSettings(placeOf(from) ?? '', placeOf(to) ?? '')];
    for (const session of await sessions.select(selectSessions`WHERE s.place = ${placeOf(from) ?? ''}`)) {
      const moved = { ...session.address, chat };
      changes.push(...moveChat(session.id, moved), ...redirect(session.address, moved));
    }
    return [...changes, ...(await collect(features, (feature) => feature.moved?.(from, to)))];
  }
}
