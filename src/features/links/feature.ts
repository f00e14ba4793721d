// `/link` and `/unlink`, with which a person joins her accounts and parts them again.
import { dmOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Feature, Handled, Incoming } from '../../feature.ts';
import { send } from '../../session/outbox.ts';
import { language } from '../../session/settings.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { accountsOf, apartColumn, isBanned, link, linksTable, otherAccountsOf, unlink } from './accounts.ts';
import {
  codeLimits,
  codesTables,
  countGuess,
  dropCodeOf,
  dropOldCodes,
  findCode,
  mayGuess,
  newCode,
  spendCode,
} from './codes.ts';

const texts = {
  code: (code: string): Text => ({
    en: `Within ${codeLimits.minutes} minutes, send me this in a private chat from your other account:\n/link ${code}\nGive it to nobody. Whoever uses it can read and erase what I know of you.`,
    zh: `请在 ${codeLimits.minutes} 分钟内，用你的另一个账号私聊发给我：\n/link ${code}\n不要交给任何人。使用它的人可以读取并删除我对你的记忆。`,
  }),
  linked: (account: string): Text => ({
    en: `Linked with ${account}. Your notes now follow you between both, and each keeps its own level. If that account is not yours, send /unlink.`,
    zh: `已与 ${account} 关联。你的笔记现在两边通用，等级各自不变。如果那不是你的账号，请发送 /unlink。`,
  }),
  onlyInPrivate: { en: 'Send me that in a private chat.', zh: '请在私聊中发送此命令。' },
  exposed: {
    en: 'Others can see that code here, so I cancelled it. Get a new one with /link, and use it in a private chat.',
    zh: '这里其他人也能看到该关联码，所以我已将它作废。请用 /link 重新获取，并在私聊中使用。',
  },
  wrong: {
    en: 'That code is wrong, or no longer valid. Send /link from your other account for a new one.',
    zh: '关联码有误或已失效。请用你的另一个账号发送 /link 重新获取。',
  },
  expired: {
    en: 'That code has expired. Send /link from your other account for a new one.',
    zh: '关联码已过期。请用你的另一个账号发送 /link 重新获取。',
  },
  tooManyGuesses: { en: 'Too many wrong codes. Try again in an hour.', zh: '输错次数太多，请一小时后再试。' },
  ownCode: { en: 'Send that code from your other account.', zh: '请用你的另一个账号发送该关联码。' },
  already: { en: 'These accounts are already linked.', zh: '这两个账号已经关联。' },
  banned: { en: 'A banned account cannot be linked.', zh: '被封禁的账号不能关联。' },
  notLinked: { en: 'This account is not linked to another.', zh: '此账号没有关联其他账号。' },
  notYours: (account: string): Text => ({
    en: `"${account}" is not linked to this account. /memory lists those that are.`,
    zh: `“${account}”没有与此账号关联。/memory 会列出已关联的账号。`,
  }),
  unlinked: {
    en: 'Unlinked. Each note stays with the account that made it.',
    zh: '已解除关联。每条笔记留在创建它的账号下。',
  },
};

/** Tells the account that gave out a code who has used it. */
async function tellGiver({ sessions, settings }: Core, giver: string, taker: string): Promise<Change[]> {
  const chat = await sessions.chatAt(dmOf(giver));
  return chat ? send(chat.address, { text: texts.linked(taker)[(await settings.of(chat)).get(language)] }) : [];
}

async function runLink(core: Core, typed: string, { person, chat, now }: Incoming): Promise<Handled> {
  const found = typed ? await findCode(core.store, typed, now) : undefined;
  if (chat.address.type !== 'dm')
    return found ? { reply: texts.exposed, changes: [spendCode(typed)] } : { reply: texts.onlyInPrivate };
  if (!typed) {
    const { code, change } = newCode(person.id, now);
    return { reply: texts.code(code), changes: [change] };
  }
  if (!(await mayGuess(core.store, person.id, now))) return { reply: texts.tooManyGuesses };
  if (!found) return { reply: texts.wrong, changes: [countGuess(person.id, now)] };
  if (found.isExpired) return { reply: texts.expired };
  if (found.account === person.id) return { reply: texts.ownCode };
  if (await isBanned(core, found.account)) return { reply: texts.banned };
  if ((await accountsOf(core, person.id)).includes(found.account))
    return { reply: texts.already, changes: [spendCode(typed)] };
  return {
    reply: texts.linked(found.account),
    changes: [
      spendCode(typed),
      ...link(person.id, found.account),
      ...(await tellGiver(core, found.account, person.id)),
    ],
  };
}

/** Parts this account from the rest, or the one that is named, which she may have lost. */
async function runUnlink(core: Core, named: string, { person, chat }: Incoming): Promise<Handled> {
  if (chat.address.type !== 'dm') throw new UserError(texts.onlyInPrivate);
  const accounts = await accountsOf(core, person.id);
  if (named && !accounts.includes(named)) throw new UserError(texts.notYours(oneLine(named)));
  if (!named && (await otherAccountsOf(core, person.id)).length === 0) throw new UserError(texts.notLinked);
  // A link raises no level, so only an owner parts an owner's account from her others.
  const isOwner = (id: string): boolean => core.authority.isOwner({ id });
  const leaving = named && (isOwner(person.id) || !isOwner(named)) ? named : person.id;
  return { reply: texts.unlinked, changes: [unlink(leaving), ...accounts.map(dropCodeOf)] };
}

export function linksFeature(core: Core): Feature {
  return {
    name: 'links',
    schema: [[linksTable, codesTables].join(';\n'), apartColumn],
    commands: [
      {
        name: 'link',
        usage: '[CODE]',
        help: { en: 'Join your accounts, so that your notes follow you', zh: '关联你的多个账号，让笔记跟随你' },
        risk: 'safe',
        run: (args, incoming) => runLink(core, args, incoming),
      },
      {
        name: 'unlink',
        usage: '[ACCOUNT]',
        help: { en: 'Part this account, or the one named, from your others', zh: '解除此账号或指定账号的关联' },
        risk: 'safe',
        run: (args, incoming) => runUnlink(core, args, incoming),
      },
    ],
    tidy: dropOldCodes,
  };
}
