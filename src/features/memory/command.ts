import { dmOf, type Person } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Asker, Command, Handled, Incoming } from '../../feature.ts';
import { commandTexts } from '../../gateway/commands/texts.ts';
import { mayRead, mergeOrigins, saidBy } from '../../session/origin.ts';
import { timezone } from '../../session/settings.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { listedWords, pick } from '../../util/picking.ts';
import { firstWord, oneLine } from '../../util/strings.ts';
import { lines, type Text } from '../../util/text.ts';
import { localDate } from '../../util/time.ts';
import { otherAccountsOf, usableAccountsOf } from '../links/accounts.ts';
import { announce, dmsOf, notesFor } from './audience.ts';
import { askToForget } from './forget-me.ts';
import {
  findNote,
  insertNote,
  isAuthor,
  type KeptNote,
  type Note,
  noteOrigin,
  notesBy,
  notesOf,
  updateNote,
} from './notes.ts';
import { eraseNotes } from './redaction.ts';
import { demandRoom } from './saving.ts';

const usage = '[forget ID… | mine | all | me] [confirm | share | restore ID…]';

const texts = {
  howToConfirm: {
    en: 'Notes marked * were written with other words in view. To make one yours: /memory confirm ID',
    zh: '带 * 的笔记写下时还参考了其他来源的话。确认为你自己的：/memory confirm ID',
  },
  howToRestore: {
    en: 'Notes marked ↩ replaced an earlier one. To bring that back: /memory restore ID',
    zh: '带 ↩ 的笔记替换了较早的一条。恢复较早的那条：/memory restore ID',
  },
  howToShare: {
    en: 'To let a group know one, send this there: /memory share ID',
    zh: '要让某个群知道某条笔记，请在该群发送：/memory share ID',
  },
  howToErase: {
    en: 'To erase one: /memory forget ID. To erase all that you ever told me: /memory forget me',
    zh: '删除某条：/memory forget ID。删除你告诉过我的一切：/memory forget me',
  },
  noNotes: {
    en: 'This chat has no notes. Ask me to remember something.',
    zh: '本聊天还没有笔记。可以让我记住某件事。',
  },
  inGroup: (name: string): Text => ({ en: `Yours in ${name}:`, zh: `你在 ${name} 的笔记：` }),
  linkedWith: (accounts: string): Text => ({ en: `Your other accounts: ${accounts}`, zh: `你的其他账号：${accounts}` }),
  confirmed: { en: 'Confirmed as your own words:', zh: '已确认为你自己的话：' },
  shared: { en: 'Shared with this chat:', zh: '已分享到本聊天：' },
  restored: { en: 'Restored:', zh: '已恢复：' },
  nothingEarlier: (id: string): Text => ({
    en: `Note ${id} has no earlier wording to bring back.`,
    zh: `笔记 ${id} 没有可恢复的较早版本。`,
  }),
  notYours: (id: string): Text => ({
    en: `You have no note "${id}". /memory in a private chat with me lists yours.`,
    zh: `你没有“${id}”这条笔记。私聊我发送 /memory 可列出你的笔记。`,
  }),
};

async function listNotes(core: Core, { person, chat }: Asker): Promise<KeptNote[]> {
  const { authority } = core;
  await authority.demand(person, chat.address, { capability: 'tool:recall', risk: 'safe' }, '/memory');
  const reader = { id: person.id, rank: await authority.rankOf(person, chat.address) };
  return (await notesFor(core, chat)).filter((note) => mayRead(noteOrigin(note), reader));
}

function demandNote(notes: readonly KeptNote[], id: string): KeptNote {
  const note = findNote(notes, id);
  if (!note)
    throw new UserError({
      en: `There is no note "${oneLine(id)}" in this chat. /memory lists them with their ids.`,
      zh: `本聊天没有“${oneLine(id)}”这条笔记。/memory 可列出笔记及其 ID。`,
    });
  return note;
}

/** Anyone may change her own notes. In a group, other people's take an admin. */
function demandChange(core: Core, { person, chat }: Asker, notes: readonly Note[], what: string): Promise<void> {
  const areOwn = chat.address.type === 'dm' || notes.every((note) => isAuthor(note, person));
  const need = { capability: 'tool:forget', risk: areOwn ? 'safe' : 'restricted' } as const;
  return core.authority.demand(person, chat.address, need, `/memory ${oneLine(what)}`);
}

const inFull = ({ id, text }: Note): string => `${id}: ${oneLine(text, text.length)}`;

/** A note that someone has read and vouched for has her voice alone, and is known to the chat. */
function asWordsOf(person: Person, { earlier: _, ...note }: KeptNote): KeptNote {
  return { ...note, authors: [{ id: person.id, name: oneLine(person.name) }], origin: saidBy(person) };
}

async function chooseToChange(core: Core, asker: Asker, verb: string, ids: readonly string[]): Promise<KeptNote[]> {
  const notes = await listNotes(core, asker);
  const chosen = [...new Set(ids.map((id) => demandNote(notes, id)))];
  await demandChange(core, asker, chosen, `${verb} ${ids.join(' ')}`);
  return chosen;
}

async function storeAll(core: Core, notes: readonly KeptNote[], write: (note: KeptNote) => Change): Promise<Change[]> {
  return (await Promise.all(notes.map(async (note) => [write(note), ...(await announce(core, note))]))).flat();
}

async function confirmNotes(core: Core, asker: Asker, ids: readonly string[]): Promise<Handled> {
  const notes = (await chooseToChange(core, asker, 'confirm', ids)).map((note) => asWordsOf(asker.person, note));
  return { reply: lines(texts.confirmed, ...notes.map(inFull)), changes: await storeAll(core, notes, updateNote) };
}

async function restoreNotes(core: Core, asker: Asker, ids: readonly string[]): Promise<Handled> {
  const chosen = await chooseToChange(core, asker, 'restore', ids);
  const restored = chosen.map(({ id, earlier = [] }) => {
    const last = earlier.at(-1);
    if (!last) throw new UserError(texts.nothingEarlier(id));
    return { ...last, earlier: earlier.slice(0, -1) };
  });
  const changes = [...(await eraseNotes(core, chosen)), ...(await storeAll(core, restored, insertNote))];
  return { reply: lines(texts.restored, ...restored.map(({ id }) => id)), changes };
}

/** No tool does this, so no words but her own command can carry a note out of her DMs. */
async function shareNotes(core: Core, { person, chat }: Asker, ids: readonly string[]): Promise<Handled> {
  if (chat.address.type === 'dm') throw new UserError(texts.howToShare);
  await core.authority.demand(person, chat.address, { capability: 'tool:remember', risk: 'safe' }, '/memory share');
  const [dm] = await dmsOf(core, await usableAccountsOf(core, person.id));
  const reader = { id: person.id, rank: await core.authority.rankOf(person, dmOf(person.id)) };
  const hers = dm ? (await notesFor(core, dm)).filter((note) => mayRead(noteOrigin(note), reader)) : [];
  const here = await notesOf(core.store, chat.id);
  const copies: KeptNote[] = [];
  for (const id of ids) {
    const note = findNote(hers, id);
    if (!note) throw new UserError(texts.notYours(oneLine(id)));
    demandRoom('group', [...here, ...copies], asWordsOf(person, note));
    // It keeps the voice of the account that made it, so that forgetting that account also finds its echoes.
    const origin = mergeOrigins([person, ...note.authors].map(saidBy));
    copies.push({ ...asWordsOf(person, note), origin, chatId: chat.id, sharedFrom: note.chatId });
  }
  return { reply: lines(texts.shared, ...copies.map(inFull)), changes: await storeAll(core, copies, insertNote) };
}

const hasOtherVoices = (note: Note): boolean => noteOrigin(note).voices.some((id) => !isAuthor(note, { id }));

/** Each of `which` is a note's id, `mine` or `all`. Either all of them are erased, or none. */
async function forgetNotes(core: Core, { person, chat }: Asker, which: readonly string[]): Promise<Handled> {
  if (/^(me|我)$/i.test(which.join(' '))) return askToForget(core, { person, chat });
  const notes = await notesFor(core, chat);
  const isMine = (note: KeptNote): boolean => chat.address.type === 'dm' || isAuthor(note, person);
  const chosen = pick(notes, which, { isMine, find: (id) => demandNote(notes, id) });
  await demandChange(core, { person, chat }, chosen, `forget ${which.join(' ')}`);

  const count = chosen.length;
  const reply = { en: `Erased ${count} ${count === 1 ? 'note' : 'notes'}.`, zh: `已删除 ${count} 条笔记。` };
  return { reply, changes: await eraseNotes(core, chosen) };
}

function lineOf(note: Note, zone: string): string {
  const { id, text, authors, at } = note;
  const by = authors.map(({ name }) => name).join(', ');
  return `${id} · ${by}${hasOtherVoices(note) ? '*' : ''}${note.earlier?.length ? ' ↩' : ''} · ${localDate(at, zone)}: ${oneLine(text, text.length)}`;
}

/** What else Errand knows of a person, which only her DM may be told: her notes in groups, and her other accounts. */
async function elsewhere(core: Core, { person, settings }: Incoming): Promise<(Text | string)[]> {
  const notes = await notesBy(core.store, await usableAccountsOf(core, person.id));
  const rows: (Text | string)[] = [];
  for (const chatId of new Set(notes.map((note) => note.chatId))) {
    const chat = await core.sessions.get(chatId);
    if (chat?.address.type !== 'group') continue;
    const reader = { id: person.id, rank: await core.authority.rankOf(person, chat.address) };
    const there = notes.filter((note) => note.chatId === chatId && mayRead(noteOrigin(note), reader));
    if (there.length > 0)
      rows.push('', texts.inGroup(chat.name), ...there.map((note) => lineOf(note, settings.get(timezone))));
  }
  const others = await otherAccountsOf(core, person.id);
  return others.length > 0 ? [...rows, '', texts.linkedWith(others.join(', '))] : rows;
}

async function showMemory(core: Core, incoming: Incoming): Promise<Handled> {
  const isDm = incoming.chat.address.type === 'dm';
  const notes = await listNotes(core, incoming);
  const more = isDm ? await elsewhere(core, incoming) : [];
  if (notes.length === 0) return { reply: lines(texts.noNotes, ...more) };
  const rows = notes.map((note) => lineOf(note, incoming.settings.get(timezone)));
  const hints = [
    notes.some(hasOtherVoices) && texts.howToConfirm,
    notes.some(({ earlier }) => earlier?.length) && texts.howToRestore,
    isDm && texts.howToShare,
    texts.howToErase,
  ];
  return { reply: lines(...rows, ...more, '', ...hints) };
}

const verbs: readonly [RegExp, typeof forgetNotes][] = [
  [/^(forget|delete|erase|remove|删除|忘记)$/i, forgetNotes],
  [/^(confirm|确认)$/i, confirmNotes],
  [/^(share|分享)$/i, shareNotes],
  [/^(restore|恢复)$/i, restoreNotes],
];

export function memoryCommand(core: Core): Command {
  return {
    name: 'memory',
    usage,
    help: { en: 'Show, share or erase what I remember', zh: '查看、分享或删除我记住的内容' },
    risk: 'safe',
    complete: () => ['forget', 'confirm', 'share', 'restore'],
    run(args, incoming) {
      if (/^(list|show)?$/i.test(args)) return showMemory(core, incoming);
      const [verb, rest] = firstWord(args);
      const which = listedWords(rest);
      const [, act] = verbs.find(([pattern]) => pattern.test(verb)) ?? [];
      if (!act || which.length === 0) throw new UserError(commandTexts.usage(`/memory ${usage}`));
      return act(core, incoming, which);
    },
  };
}
