import type { Core } from '../../core.ts';
import type { Asker, Command, Handled } from '../../feature.ts';
import { listedWords, pick } from '../../gateway/commands/picking.ts';
import { commandTexts } from '../../gateway/commands/texts.ts';
import { timezone } from '../../session/settings.ts';
import { UserError } from '../../util/errors.ts';
import { firstWord, oneLine } from '../../util/strings.ts';
import { lines } from '../../util/text.ts';
import { localDate } from '../../util/time.ts';
import { findNote, isAuthor, type Note, notesChanged, notesOf } from './notes.ts';
import { eraseNotes } from './redaction.ts';

const usage = '[forget ID… | mine | all]';
const howToErase = { en: 'To erase one: /memory forget ID', zh: '删除某条：/memory forget ID' };
const noNotes = {
  en: 'This chat has no notes. Ask me to remember something.',
  zh: '本聊天还没有笔记。可以让我记住某件事。',
};

async function listNotes({ authority, store }: Core, { person, chat }: Asker): Promise<Note[]> {
  await authority.demand(person, chat.address, { capability: 'tool:recall', risk: 'safe' }, '/memory');
  return notesOf(store, chat.id);
}

/** Each of `which` is a note's id, `mine` or `all`. Either all of them are erased, or none. */
async function forgetNotes(core: Core, { person, chat }: Asker, which: readonly string[]): Promise<Handled> {
  const notes = await notesOf(core.store, chat.id);
  const isMine = (note: Note): boolean => isAuthor(note, person);
  const find = (id: string): Note => {
    const note = findNote(notes, id);
    if (!note)
      throw new UserError({
        en: `There is no note "${oneLine(id)}" in this chat. /memory lists them with their ids.`,
        zh: `本聊天没有“${oneLine(id)}”这条笔记。/memory 可列出笔记及其 ID。`,
      });
    return note;
  };
  const chosen = pick(notes, which, { isMine, find });
  const areOwn = chat.address.type === 'dm' || chosen.every(isMine);
  const need = { capability: 'tool:forget', risk: areOwn ? 'safe' : 'restricted' } as const;
  await core.authority.demand(person, chat.address, need, `/memory forget ${oneLine(which.join(' '))}`);

  const news = chosen.length > 0 ? notesChanged.post(chat.id, { erased: chosen.map(({ id }) => id) }) : [];
  const count = chosen.length;
  const reply = { en: `Erased ${count} ${count === 1 ? 'note' : 'notes'}.`, zh: `已删除 ${count} 条笔记。` };
  return { reply, changes: [...(await eraseNotes(core, chat.id, chosen)), ...news] };
}

function lineOf({ id, text, authors, at }: Note, zone: string): string {
  const by = authors.map(({ name }) => name).join(', ');
  return `${id} · ${by} · ${localDate(at, zone)}: ${oneLine(text, text.length)}`;
}

export function memoryCommand(core: Core): Command {
  return {
    name: 'memory',
    usage,
    help: { en: "Show or erase this chat's notes", zh: '查看或删除本聊天的笔记' },
    risk: 'safe',
    complete: () => ['forget'],
    async run(args, incoming) {
      const [verb, rest] = firstWord(args);
      const which = listedWords(rest);
      if (/^(forget|delete|erase|remove|删除)$/i.test(verb) && which.length > 0)
        return forgetNotes(core, incoming, which);
      if (!/^(list|show)?$/i.test(args)) throw new UserError(commandTexts.usage(`/memory ${usage}`));
      const rows = (await listNotes(core, incoming)).map((note) => lineOf(note, incoming.settings.get(timezone)));
      return { reply: rows.length > 0 ? lines(...rows, '', howToErase) : noNotes };
    },
  };
}
