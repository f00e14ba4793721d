// Turns the model's replies, and the end of a turn, into messages in the outbox.
import { isLocal, type OutgoingMessage } from '../../chat.ts';
import { variable } from '../../session/history.ts';
import type { SessionHooks } from '../../session/hooks.ts';
import { edit, send, sendToMember } from '../../session/outbox.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { languageFor } from '../../session/settings.ts';
import type { Ending, Turn } from '../../session/state.ts';
import { turnTexts } from '../../session/texts.ts';
import type { Change } from '../../store/store.ts';
import { causesOf, isUninvited, type MessageData } from '../inbound/intake.ts';
import { addressing, lastAddressed } from './askers.ts';
import { asksForSilence, spoken } from './spoken.ts';

/** Once this many replies wait for one member, replies to other people are sent first. */
const mostInTurn = 3;

/** This length fits in one message on every platform. */
const longestCommentary = 1200;

/** The message with what the model has said between its calls. `inputs` counts those of its turn when it was begun. */
const commentary = variable<{ tag: string; text: string; inputs: number }>('chat.commentary');

/** Nobody waits for an uninvited turn, so there the words beside a wish for silence are only its reason. */
function wordsOf(turn: Turn, text: string): string {
  return isUninvited(turn) && asksForSilence(text) ? '' : spoken(text);
}

/** Returns the id of the non-owner who wrote all of this turn's input, if there is one. */
function soleMember(turn: Turn): string | undefined {
  const members = new Set(
    causesOf(turn).map(({ source, data }) => (source === 'message' ? (data as MessageData).member : undefined)),
  );
  return members.size === 1 ? [...members][0] : undefined;
}

function say(scope: Scope, turn: Turn, message: OutgoingMessage): Change[] {
  if (!message.text) return [];
  const { address } = scope.session;
  const id = soleMember(turn);
  const { replyTo, mention } = addressing(scope, turn);
  // The first thing that the turn said has pinged already.
  const reply = { replyTo, mention: commentary.get(scope.state) ? undefined : mention, ...message };
  return id ? sendToMember(address, reply, { id, inTurn: mostInTurn }) : send(address, reply);
}

/** What is said between calls is added to one message, where the platform can edit, so that a job makes few. */
function comment(scope: Scope, turn: Turn, text: string): Effect[] {
  const { session, state } = scope;
  const message = { text, markdown: true };
  // An edit could overtake a member's message, which waits behind all others.
  if (!text || soleMember(turn) || isLocal(session.address.platform)) return say(scope, turn, message);
  const { replyTo, mention } = addressing(scope, turn);
  const begun = commentary.get(state);
  const joined = `${begun?.text}\n\n${text}`;
  if (begun?.inputs === turn.inputs.length && joined.length <= longestCommentary) {
    const whole = { text: joined, markdown: true, mention };
    return [
      commentary.set({ ...begun, text: joined }),
      ...edit(session.address, begun.tag, whole, { ...message, replyTo }),
    ];
  }
  const tag = `commentary:${session.createdAt}:${turn.number}:${turn.steps}`;
  return [
    commentary.set({ tag, text, inputs: turn.inputs.length }),
    ...send(session.address, { ...message, replyTo, mention }, tag),
  ];
}

function finalMessage({ settings }: Scope, turn: Turn, ending: Ending): OutgoingMessage {
  const lang = languageFor(settings, turn.actor.people.at(-1));
  if (ending.outcome === 'failed') {
    // Whoever set up unattended work is not watching, so they are mentioned.
    const creator = turn.actor.unattended ? turn.actor.people.find((person) => !person.anonymous) : undefined;
    return { text: isUninvited(turn) ? '' : `⚠️ ${ending.reason[lang]}`, ...(creator && { mention: creator }) };
  }
  if (ending.outcome !== 'done') return { text: '' };
  const text = wordsOf(turn, ending.text);
  if (text) return { text: ending.incomplete ? `${text}\n\n${turnTexts.cutOff[lang]}` : text, markdown: true };
  if (ending.incomplete) return { text: (turn.steps > 1 ? turnTexts.outOfSteps : turnTexts.cutOff)[lang] };
  const leftHanging = !turn.lastText && turn.calls === 0 && lastAddressed(turn);
  return { text: leftHanging ? turnTexts.emptyReply[lang] : '' };
}

/** Whether the last word only adds that the subtasks which the turn announced to a group have started. */
function onlyAcknowledges({ session, state }: Scope): boolean {
  if (session.address.type !== 'group' || !commentary.get(state)) return false;
  const last = state.history.findLast((entry) => entry.role === 'tool');
  return last?.name === 'create_subtask' && !last.isError;
}

export const replies = {
  /** Text that comes with tool calls is said at once, since the calls may take long. */
  replied(scope, { message }) {
    const { session, state } = scope;
    if (session.parentId || !state.turn || message.calls.length === 0) return undefined;
    return comment(scope, state.turn, wordsOf(state.turn, message.text));
  },
  turnEnded(scope, turn, ending) {
    if (scope.session.parentId) return undefined;
    const message = finalMessage(scope, turn, ending);
    const said =
      message.markdown && onlyAcknowledges(scope) ? comment(scope, turn, message.text) : say(scope, turn, message);
    return commentary.get(scope.state) ? [...said, commentary.set(undefined)] : said;
  },
} satisfies SessionHooks;
