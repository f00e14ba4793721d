// A gateway reduced to a list: it stores each key once, and can be made to fail.
import { expect, onTestFinished, vi } from 'vitest';
import type { Adapter, AdapterHost, Health, Inbound, InboundMessage } from '../../src/adapters/adapter.ts';
import { type Address, addressKey, type OutgoingMessage } from '../../src/chat.ts';

const help = (en: string) => ({ en, zh: '说明' });

export function eventually<T>(check: () => T) {
  return vi.waitFor(check, { timeout: 30_000, interval: 5 });
}

export function createFakeHost() {
  const stored = new Map<string, Inbound>();
  const health: Health[] = [];
  const logs: string[] = [];
  const store = { broken: false, refusals: 0, gate: Promise.resolve() };
  const log = (message: string) => void logs.push(message);
  const messages = () =>
    [...stored.values()].filter((event): event is InboundMessage => event.type === 'inbound:message');
  const host: AdapterHost = {
    log: { debug: () => {}, info: log, warn: log, error: log },
    async emit(event) {
      await store.gate;
      if (store.broken) {
        store.refusals++;
        throw new Error('The disk is full.');
      }
      if (!stored.has(event.key)) stored.set(event.key, event);
      return event.type === 'inbound:press' ? `Pressed ${event.data}` : undefined;
    },
    reportHealth: (now) => void health.push(now),
    commands: [
      { name: 'status', help: help('What is running') },
      { name: 'level', usage: '<person> <n> [--here]', help: help('Long help. '.repeat(20)) },
      { name: 'session', help: help('Lists settings') },
      { name: 'session.set', usage: '[--at LAYER] KEY VALUE', help: help('Changes a setting') },
      { name: 'Not Legal', help: help('From a plugin') },
    ],
    complete: (command, typed) =>
      command === 'session.set'
        ? ['model', 'mode', ...Array.from({ length: 40 }, (_, n) => `key${n}`)].filter((key) => key.startsWith(typed))
        : [],
    async knownChats() {
      const newest = new Map(messages().map((message) => [addressKey(message.address), message]));
      return [...newest.values()].map(({ address, id, at }) => ({ address, lastMessageId: id, lastMessageAt: at }));
    },
    keptMessages: async (address) =>
      messages().flatMap((message) => (addressKey(message.address) === addressKey(address) && message.id) || []),
  };

  return {
    host,
    store,
    health,
    logs,
    messages,
    events: () => [...stored.values()],
    texts: () => messages().map(({ text }) => text),
    becomes: (state: Health['state']) => eventually(() => expect(health.at(-1)?.state).toBe(state)),
    /** Waits for the stored message with this id. */
    message: (id: string) =>
      eventually(() => messages().findLast((message) => message.id === id) ?? expect.fail(`${id} has not arrived`)),
    /** Runs the adapter until the returned function is called or the test ends. */
    run(adapter: Adapter) {
      const stopping = new AbortController();
      health.length = 0;
      const running = adapter.run(host, stopping.signal);
      const stop = () => {
        stopping.abort();
        return running;
      };
      onTestFinished(stop);
      return stop;
    },
  };
}

let nonces = 0;

/** Sends as the outbox does, and gives the ids. */
export async function deliver(adapter: Adapter, address: Address, message: OutgoingMessage) {
  const ids: string[] = [];
  for (const piece of await adapter.split(message)) ids.push(await adapter.send(address, piece, `nonce-${nonces++}`));
  return ids;
}
