import type { Core } from '../../core.ts';
import type { Asker, Command, Handled } from '../../feature.ts';
import { listedWords, pick } from '../../gateway/commands/picking.ts';
import { commandTexts } from '../../gateway/commands/texts.ts';
import { mayRead, saidBy } from '../../session/origin.ts';
import { timezone } from '../../session/settings.ts';
import { UserError } from '../../util/errors.ts';
import { firstWord, oneLine } from '../../util/strings.ts';
import { lines } from '../../util/text.ts';
import { localDate } from '../../util/time.ts';
import { findNote, isAuthor, type Note, noteOrigin, notesChanged, notesOf, updateNote } from './notes.ts';
import { eraseNotes } from './redaction.ts';

const usage = '[forget ID… | mine | all] [confirm ID…]';
const howToConfirm = {
  en: 'Notes marked * were written with other words in view. To make one yours: /memory confirm ID',
  zh: '带 * 的笔记写下时还参考了其他来源的话。确认为你自己的：/memory confirm ID',
};
const howToErase = { en: 'To erase one: /memory forget ID', zh: '删除某条：/memory forget ID' };
const noNotes = {
  en: 'This chat has no notes. Ask me to remember something.',
  zh: '本聊天还没有笔记。可以让我记住某件事。',
};

async function listNotes({ authority, store }: Core, { person, chat }: Asker): Promise<Note[]> {
  await authority.demand(person, chat.address, { capability: 'tool:recall', risk: 'safe' }, '/memory');
  const reader = { id: person.id, rank: await authority.rankOf(person, chat.address) };
  return (await notesOf(store, chat.id)).filter((note) => mayRead(noteOrigin(note), reader));
}

function demandNote(notes: readonly Note[], id: string): Note {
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

/** A note that someone has read and confirmed has her voice alone, and is known to the chat. */
async function confirmNotes(core: Core, asker: Asker, ids: readonly string[]): Promise<Handled> {
  const { person, chat } = asker;
  const notes = await listNotes(core, asker);
  const chosen = [...new Set(ids.map((id) => demandNote(notes, id)))];
  await demandChange(core, asker, chosen, `confirm ${ids.join(' ')}`);
  const authors = [{ id: person.id, name: oneLine(person.name) }];
  const confirmed = chosen.map((note) => ({ ...note, authors, origin: saidBy(person) }));
  const heading = { en: 'Confirmed as your own words:', zh: '已确认为你自己的话：' };
  return {
    reply: lines(heading, ...chosen.map(({ id, text }) => `${id}: ${oneLine(text, text.length)}`)),
    changes: confirmed.flatMap((saved) => [updateNote(chat.id, saved), ...notesChanged.post(chat.id, { saved })]),
  };
}

const hasOtherVoices = (note: Note): boolean => noteOrigin(note).voices.some((id) => !isAuthor(note, { id }));

/** Each of `which` is a note's id, `mine` or `all`. Either all of them are erased, or none. */
async function forgetNotes(core: Core, { person, chat }: Asker, which: readonly string[]): Promise<Handled> {
  const notes = await notesOf(core.store, chat.id);
  const isMine = (note: Note): boolean => isAuthor(note, person);
  const chosen = pick(notes, which, { isMine, find: (id) => demandNote(notes, id) });
  await demandChange(core, { person, chat }, chosen, `forget ${which.join(' ')}`);

  const news = chosen.length > 0 ? notesChanged.post(chat.id, { erased: chosen.map(({ id }) => id) }) : [];
  const count = chosen.length;
  const reply = { en: `Erased ${count} ${count === 1 ? 'note' : 'notes'}.`, zh: `已删除 ${count} 条笔记。` };
  return { reply, changes: [...(await eraseNotes(core, chat.id, chosen)), ...news] };
}

function lineOf(note: Note, zone: string): string {
  const { id, text, authors, at } = note;
  const by = authors.map(({ name }) => name).join(', ');
  return `${id} · ${by}${hasOtherVoices(note) ? '*' : ''} · ${localDate(at, zone)}: ${oneLine(text, text.length)}`;
}

export function memoryCommand(core: Core): Command {
  return {
    name: 'memory',
    usage,
    help: { en: "Show, erase or confirm this chat's notes", zh: '查看、删除或确认本聊天的笔记' },
    risk: 'safe',
    complete: () => ['forget', 'confirm'],
    async run(args, incoming) {
      const [verb, rest] = firstWord(args);
      const which = listedWords(rest);
      if (/^(forget|delete|erase|remove|删除)$/i.test(verb) && which.length > 0)
        return forgetNotes(core, incoming, which);
      if (/^(confirm|确认)$/i.test(verb) && which.length > 0) return confirmNotes(core, incoming, which);
      if (!/^(list|show)?$/i.test(args)) throw new UserError(commandTexts.usage(`/memory ${usage}`));
      const notes = await listNotes(core, incoming);
      const rows = notes.map((note) => lineOf(note, incoming.settings.get(timezone)));
      return {
        reply: rows.length > 0 ? lines(...rows, '', notes.some(hasOtherVoices) && howToConfirm, howToErase) : noNotes,
      };
    },
  };
}
