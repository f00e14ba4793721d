// Turns the model's replies, and the end of a turn, into messages in the outbox.
import type { OutgoingMessage } from '../../chat.ts';
import type { SessionHooks } from '../../session/hooks.ts';
import { send, sendToMember } from '../../session/outbox.ts';
import type { Scope } from '../../session/scope.ts';
import { language } from '../../session/settings.ts';
import type { Ending, Turn } from '../../session/state.ts';
import { turnTexts } from '../../session/texts.ts';
import type { Change } from '../../store/store.ts';
import { isUninvited, type MessageData } from '../inbound/intake.ts';
import { silence } from '../prompts.ts';

/** Once this many replies wait for one member, replies to other people are sent first. */
const mostInTurn = 3;

/** Returns the part of the model's text that people see, which is nothing if it chose to stay silent. */
export function spoken(text: string): string {
  const trimmed = text.trim();
  return trimmed.replace(/^[*_`]+|(?<![*_`.])[*_`.]+$/g, '') === silence ? '' : trimmed;
}

function lastAddressed({ inputs }: Turn): MessageData | undefined {
  const messages = inputs.filter(({ source }) => source === 'message').map(({ data }) => data as MessageData);
  return messages.findLast(({ occasion }) => occasion === 'addressed');
}

/** Returns the id of the non-owner who wrote all of this turn's input, if there is one. */
function soleMember({ inputs }: Turn): string | undefined {
  const members = new Set(
    inputs.map(({ source, data }) => (source === 'message' ? (data as MessageData).member : undefined)),
  );
  return members.size === 1 ? [...members][0] : undefined;
}

function say({ session }: Scope, turn: Turn, message: OutgoingMessage): Change[] {
  const replyTo = session.address.type === 'group' ? lastAddressed(turn)?.id : undefined;
  if (!message.text) return [];
  const id = soleMember(turn);
  const reply = { ...message, replyTo };
  return id ? sendToMember(session.address, reply, { id, inTurn: mostInTurn }) : send(session.address, reply);
}

function finalMessage({ settings }: Scope, turn: Turn, ending: Ending): OutgoingMessage {
  const lang = settings.get(language);
  if (ending.outcome === 'failed') {
    // Whoever set up unattended work is not watching, so they are mentioned.
    const creator = turn.actor.unattended ? turn.actor.people.find((person) => !person.anonymous) : undefined;
    return { text: isUninvited(turn) ? '' : `⚠️ ${ending.reason[lang]}`, mention: creator };
  }
  if (ending.outcome !== 'done') return { text: '' };
  const text = spoken(ending.text);
  if (text) return { text: ending.incomplete ? `${text}\n\n${turnTexts.cutOff[lang]}` : text, markdown: true };
  if (ending.incomplete) return { text: (turn.steps > 1 ? turnTexts.outOfSteps : turnTexts.cutOff)[lang] };
  const leftHanging = !turn.lastText && turn.calls === 0 && lastAddressed(turn);
  return { text: leftHanging ? turnTexts.emptyReply[lang] : '' };
}

export const replies = {
  /** Text that comes with tool calls is said at once, since the calls may take long. */
  replied(scope, { message }) {
    const { session, state } = scope;
    if (session.parentId || !state.turn || message.calls.length === 0) return undefined;
    return say(scope, state.turn, { text: spoken(message.text), markdown: true });
  },
  turnEnded: (scope, turn, ending) =>
    scope.session.parentId ? undefined : say(scope, turn, finalMessage(scope, turn, ending)),
} satisfies SessionHooks;
