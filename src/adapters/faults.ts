import type { Address, Person } from '../chat.ts';
import { messageOf } from '../util/errors.ts';
import type { InboundFault, InboundMessage } from './adapter.ts';

/** The fields that can be read from a payload without trusting its shape. */
interface PartialEvent {
  key: string;
  platform: string;
  address?: Address;
  id?: string;
  sender?: Person;
  text?: unknown;
  mentionsBot?: boolean;
}

/** Stands in for an event that could not be translated, so that it is reported and holds up no other. */
export function faultOf(error: unknown, known: PartialEvent): InboundFault {
  const { key, platform, id, sender, text, mentionsBot = false } = known;
  const address = known.address ?? { platform, type: 'group', chat: '' };
  const words = { text: typeof text === 'string' ? text : '', mentionsBot };
  const message: InboundMessage | undefined = known.address &&
    sender && { type: 'inbound:message', key, address, id, sender, at: Date.now(), ...words };
  return { type: 'inbound:fault', key, address, error: messageOf(error), message };
}
