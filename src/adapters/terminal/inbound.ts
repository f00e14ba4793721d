import { randomUUID } from 'node:crypto';
import type { Address, Person } from '../../chat.ts';
import { pause } from '../../util/async.ts';
import type { AdapterHost, Inbound, InboundMessage } from '../adapter.ts';

export const address: Address = { platform: 'terminal', type: 'dm', chat: 'owner' };
const sender: Person = { id: 'terminal:owner', name: 'Owner' };

const retryMs = 1000;

export function messageEvent(text: string, quoted?: { id: string; text: string }): InboundMessage {
  const id = randomUUID();
  const quote = quoted && { id: quoted.id, text: quoted.text, fromBot: true };
  return { type: 'inbound:message', key: id, id, address, sender, text, at: Date.now(), mentionsBot: false, quote };
}

export function pressEvent(data: string): Inbound {
  return { type: 'inbound:press', key: randomUUID(), address, sender, data };
}

interface Emitter {
  /** Resolves to the host's answer once the event is stored, or to nothing if Errand stops first. */
  emit(event: Inbound): Promise<string | undefined>;
  /** Resolves when every event so far has had its chance. */
  settled(): Promise<unknown>;
}

/** Nothing else will deliver a typed line again, so each is retried here, in order, until it is stored. */
export function createEmitter(host: AdapterHost, signal: AbortSignal, onDelay: () => void): Emitter {
  let last: Promise<string | undefined> = Promise.resolve(undefined);

  async function store(event: Inbound, attempt = 1): Promise<string | undefined> {
    try {
      return await host.emit(event);
    } catch (error) {
      host.log.debug('A typed line could not be stored.', { error });
      if (attempt === 1) onDelay();
      await pause(retryMs, signal);
      return signal.aborted ? undefined : store(event, attempt + 1);
    }
  }

  return {
    emit(event) {
      last = last.then(() => store(event));
      return last;
    },
    settled: () => last,
  };
}
