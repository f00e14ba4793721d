// What a chat's turn says in its window.
import type { OutgoingMessage } from '../../chat.ts';
import type { Ending } from '../../session/events.ts';
import type { Scope, SessionHooks } from '../../session/hooks.ts';
import { send, sendToMember } from '../../session/outbox.ts';
import { language } from '../../session/settings.ts';
import type { Turn } from '../../session/state.ts';
import { turnTexts } from '../../session/texts.ts';
import type { Change } from '../../store/store.ts';
import { isUninvited, type MessageData } from '../inbound/intake.ts';
import { silence } from '../prompts.ts';

/** More replies than this that wait for one member are a pile, and others' go first. */
const mostInTurn = 3;

/** What people get to see of the model's text. */
export function spoken(text: string): string {
  const trimmed = text.trim();
  return trimmed.replace(/^[*_`]+|(?<![*_`.])[*_`.]+$/g, '') === silence ? '' : trimmed;
}

function lastAddressed({ inputs }: Turn): MessageData | undefined {
  const messages = inputs.filter(({ source }) => source === 'message').map(({ data }) => data as MessageData);
  return messages.findLast(({ occasion }) => occasion === 'addressed');
}

/** The non-owner whose messages are all that this turn has taken. */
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

function lastWord({ settings }: Scope, turn: Turn, ending: Ending): OutgoingMessage {
  const tongue = settings.get(language);
  if (ending.outcome === 'failed') {
    // Whoever set up unattended work is not watching, so she is pinged.
    const creator = turn.actor.unattended ? turn.actor.people.find((person) => !person.anonymous) : undefined;
    return { text: isUninvited(turn) ? '' : `⚠️ ${ending.reason[tongue]}`, mention: creator };
  }
  if (ending.outcome !== 'done') return { text: '' };
  const text = spoken(ending.text);
  if (text) return { text: ending.incomplete ? `${text}\n\n${turnTexts.cutOff[tongue]}` : text, markdown: true };
  if (ending.incomplete) return { text: (turn.steps > 1 ? turnTexts.outOfSteps : turnTexts.cutOff)[tongue] };
  const leftHanging = !turn.lastText && turn.calls === 0 && lastAddressed(turn);
  return { text: leftHanging ? turnTexts.emptyReply[tongue] : '' };
}

export const replies = {
  /** Text that comes with tool calls is said at once, since the calls may take long. */
  replied(scope, { message }) {
    const { session, state } = scope;
    if (session.parentId || !state.turn || message.calls.length === 0) return undefined;
    return say(scope, state.turn, { text: spoken(message.text), markdown: true });
  },
  turnEnded: (scope, turn, ending) =>
    scope.session.parentId ? undefined : say(scope, turn, lastWord(scope, turn, ending)),
} satisfies SessionHooks;
