// Every inbound event is stored, with all that it causes, in one commit, before the platform is told that it arrived.
import type { Inbound, InboundMove } from '../adapters/adapter.ts';
import { Lanes } from '../base/async.ts';
import { type Address, addressKey, placeOf } from '../base/chat.ts';
import type { Core } from '../core.ts';
import { allCommands } from '../feature.ts';
import { redirect, send } from '../outbox/outbox.ts';
import type { Host } from '../outbox/platforms.ts';
import { moveChat, selectSessions } from '../session/records.ts';
import { language } from '../session/settings.ts';
import { movePlaceSettings } from '../settings/settings.ts';
import { Conflict, StoreUnavailable } from '../store/database.ts';
import { type Change, commitDecision } from '../store/store.ts';
import { turnTexts } from '../texts/turns.ts';
import { receiveJoin } from './access.ts';
import type { Claims } from './claims.ts';
import { receiveMessage, receivePress } from './pipeline.ts';
import { knownChats, markSeen, wasSeen } from './seen.ts';

interface Received {
  changes: readonly Change[];
  /** For whoever pressed a button. */
  answer?: string;
}

export class Gateway {
  readonly #core: Core;
  readonly #claims: Claims;
  readonly #lanes = new Lanes();

  constructor(core: Core, claims: Claims) {
    this.#core = core;
    this.#claims = claims;
  }

  hostFor(platform: string): Host {
    const commands = allCommands(this.#core);
    return {
      emit: (event) => this.receive(event),
      commands: commands.map(({ name, usage, help }) => ({ name, usage, help })),
      complete: (name, typed) =>
        (commands.find((command) => command.name === name)?.complete?.() ?? []).filter((word) =>
          word.toLowerCase().includes(typed.toLowerCase()),
        ),
      knownChats: () => knownChats(this.#core.store, platform),
    };
  }

  receive(event: Inbound): Promise<string | undefined> {
    const { platform, chat } = event.address;
    const handling = this.#lanes.run(`${platform}:${chat}`, () => this.#handleOnce(event));
    // What is said at a group's new address waits for the move.
    return event.type === 'inbound:move' ? this.#lanes.run(`${platform}:${event.to}`, () => handling) : handling;
  }

  async #handleOnce(event: Inbound): Promise<string | undefined> {
    const { store, clock } = this.#core;
    const decide = async (): Promise<Received> => {
      if (await wasSeen(store, event)) return { changes: [] };
      const { changes, answer } = await this.#handle(event).catch((error) => this.#giveUp(event, error));
      return { changes: changes.length > 0 ? [markSeen(event, clock.now()), ...changes] : [], answer };
    };
    return (await commitDecision(store, decide)).answer;
  }

  async #handle(event: Inbound): Promise<Received> {
    switch (event.type) {
      case 'inbound:message':
        return { changes: await receiveMessage(this.#core, this.#claims, event) };
      case 'inbound:press':
        return receivePress(this.#core, event);
      case 'inbound:join':
        return { changes: await receiveJoin(this.#core, event) };
      case 'inbound:move':
        return { changes: await this.#move(event) };
    }
  }

  /** A platform offers an event until it is taken, so one that can never be handled would hold up all the others. */
  #giveUp(event: Inbound, error: unknown): Received {
    const mayPass = error instanceof StoreUnavailable || error instanceof Conflict || 'syscall' in Object(error);
    if (mayPass || event.type !== 'inbound:message') throw error;
    const { log, settings } = this.#core;
    const { address, id, mentionsBot, quote } = event;
    log.error(`A message in ${addressKey(address)} could not be handled, and was left out.`, { error });
    const text = turnTexts.notTaken[settings.global.get(language)];
    const isForBot = address.type === 'dm' || mentionsBot || quote?.fromBot;
    return { changes: isForBot ? send(address, { text, replyTo: id }) : [] };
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
    for (const feature of features) changes.push(...((await feature.moved?.(from, to)) ?? []));
    return changes;
  }
}
