// An event that cannot be handled is kept as a dead letter, and whoever expects an answer is told.

import type { Inbound, InboundMessage } from '../../adapters/adapter.ts';
import { ownerRank } from '../../authority/decide.ts';
import { addressKey, dmOf, type Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { send } from '../../session/outbox.ts';
import { language } from '../../session/settings.ts';
import { turnTexts } from '../../session/texts.ts';
import type { Change } from '../../store/store.ts';
import { messageOf } from '../../util/errors.ts';
import { isForThisBot, readCommand } from '../commands/run.ts';
import { isWelcome } from './access.ts';
import { type DeadLetter, keepDeadLetter, mayTell } from './dead-letters.ts';
import { contextOf, type Received } from './pipeline.ts';
import { expectsAnswer } from './trigger.ts';

const texts = {
  pressNotTaken: {
    en: 'Something went wrong inside Errand, so that press did not count. The owner can see why under Health.',
    zh: 'Errand 内部出错，这次点击没有生效。主人可以在“运行状况”里查看原因。',
  },
  joinNotTaken: {
    en: 'Something went wrong inside Errand when you added me to a group. The owner can see why under Health.',
    zh: '你把我加入群组时 Errand 内部出错了。主人可以在“运行状况”里查看原因。',
  },
};

export async function giveUp(core: Core, event: Inbound, error: unknown): Promise<Received> {
  const { log } = core;
  const { address } = event;
  log.error(`An event in ${addressKey(address)} could not be handled, and is kept as a dead letter.`, { error });
  const { changes, answer } = await notify(core, event).catch((problem): Received => {
    log.warn(`Its sender could not be told: ${messageOf(problem)}`);
    return { changes: [] };
  });
  const letter = keepDeadLetter(core, { ...summaryOf(event), address, error: messageOf(error) });
  return { changes: [...changes, ...letter], answer };
}

function summaryOf(event: Inbound): Pick<DeadLetter, 'kind' | 'sender' | 'text'> {
  switch (event.type) {
    case 'inbound:message':
      return { kind: 'message', sender: event.sender, text: String(event.text) };
    case 'inbound:press':
      return { kind: 'press', sender: event.sender, text: '' };
    case 'inbound:join':
      return { kind: 'join', sender: event.by, text: String(event.chatTitle ?? '') };
    case 'inbound:move':
      return { kind: 'move', text: String(event.to) };
    default:
      return 'message' in event && event.message ? summaryOf(event.message) : { kind: 'unknown', text: '' };
  }
}

async function notify(core: Core, event: Inbound): Promise<Received> {
  if (event.type === 'inbound:press') {
    const { settings } = await contextOf(core, event.address, event.sender);
    return { changes: [], answer: texts.pressNotTaken[settings.get(language)] };
  }
  if (event.type === 'inbound:join') return { changes: event.by ? await tellAdder(core, event.by) : [] };
  const message = event.type === 'inbound:fault' ? event.message : event;
  return { changes: message?.type === 'inbound:message' ? await tellSender(core, message) : [] };
}

async function tellAdder(core: Core, person: Person): Promise<Change[]> {
  const asker = await contextOf(core, dmOf(person.id), person);
  const text = texts.joinNotTaken[asker.settings.get(language)];
  return (await isWelcome(core, asker)) ? send(asker.chat.address, { text }) : [];
}

async function tellSender(core: Core, message: InboundMessage): Promise<Change[]> {
  const { address, sender, id } = message;
  const incoming = { ...(await contextOf(core, address, sender)), message };
  const typed = readCommand(message);
  const isCommand = typed !== undefined && isForThisBot(core, incoming, typed);
  if (!isCommand && !expectsAnswer(incoming)) return [];
  const isHeard = incoming.rank >= ownerRank || (await isWelcome(core, incoming));
  if (!isHeard || !(await mayTell(core, address, sender))) return [];
  return send(address, { text: turnTexts.notTaken[incoming.settings.get(language)], replyTo: id, urgent: isCommand });
}
