// Which messages the model is asked to answer.
import type { Core } from '../core.ts';
import type { Incoming } from '../feature.ts';
import type { Change } from '../store/store.ts';

/** `addressed` expects an answer. After `ambient`, the model may stay silent. */
export type Occasion = 'addressed' | 'ambient';

export function isAddressed({ message }: Incoming): boolean {
  return message.address.type === 'dm' || message.mentionsBot || message.quote?.fromBot === true;
}

export async function trigger(_core: Core, incoming: Incoming): Promise<{ opensTurn?: Occasion; changes?: Change[] }> {
  return isAddressed(incoming) ? { opensTurn: 'addressed' } : {};
}
