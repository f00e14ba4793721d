import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { NoteLine } from '../../shapes.ts';
import { useAct } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { TextArea, TextField } from '../parts/inputs.tsx';
import { Section, View } from '../parts/layout.tsx';
import { namesOf, SessionLink, Time } from '../parts/marks.tsx';
import { type Column, LiveTable } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';

export const notesTexts = {
  title: { en: 'Notes', zh: '笔记' },
  about: { en: 'What the bot remembers, and who it is for.', zh: '机器人记住的内容，以及谁能看到。' },
  all: { en: 'In every chat', zh: '所有聊天' },
  none: {
    en: 'No notes yet. In any chat, try "remember that I take my tea black".',
    zh: '还没有笔记。可以在任意聊天里说“记住我喝茶不加糖”。',
  },
  search: { en: 'Find a note', zh: '查找笔记' },
  audiences: {
    person: { en: 'For this person, in each of their private chats', zh: '仅限此人，在其各个私聊中可用' },
    group: { en: 'For everyone in the group', zh: '群内所有人可用' },
  },
  text: { en: 'The note', zh: '笔记内容' },
  edit: { en: 'Edit', zh: '编辑' },
  erase: { en: 'Erase', zh: '删除' },
  confirmErase: { en: 'Erase this note, and any copy that was shared?', zh: '删除这条笔记及其分享出去的副本？' },
};

function Wording({ note: { id, text, audience } }: { note: NoteLine }): VNode {
  const [draft, setDraft] = useState<string>();
  const [act, busy] = useAct();
  async function save(event: Event): Promise<void> {
    event.preventDefault();
    if (await act(route`/notes/${id}/edit`, { text: draft })) setDraft(undefined);
  }
  if (draft !== undefined)
    return (
      <form class="cluster" onSubmit={save}>
        <TextArea class="grows" label={notesTexts.text} value={draft} onValue={setDraft} required />
        <button type="submit" class="primary" aria-busy={busy}>
          {say(texts.save)}
        </button>
        <button type="button" onClick={() => setDraft(undefined)}>
          {say(texts.cancel)}
        </button>
      </form>
    );
  return (
    <>
      <p class="prose">{text}</p>
      <p class="cluster small muted">
        {say(notesTexts.audiences[audience])}
        <button type="button" class="quiet" onClick={() => setDraft(text)}>
          {say(notesTexts.edit)}
        </button>
      </p>
    </>
  );
}

const columns: Column<NoteLine>[] = [
  { title: texts.columns.what, look: 'wide', cell: (note) => <Wording key={note.id} note={note} /> },
  { title: texts.columns.who, cell: ({ authors }) => namesOf(authors) },
  { title: texts.columns.chat, cell: ({ chat }) => <SessionLink session={chat} /> },
  { title: texts.columns.when, cell: ({ at }) => <Time at={at} /> },
  {
    cell: ({ id }) => (
      <ActionButton label={notesTexts.erase} path={route`/notes/${id}/erase`} confirm={notesTexts.confirmErase} />
    ),
  },
];

export function Notes(): VNode {
  const [search, setSearch] = useState('');
  const empty = search.trim() ? texts.noMatch : notesTexts.none;
  return (
    <View title={notesTexts.title} about={notesTexts.about}>
      <Section title={notesTexts.all} tools={<TextField type="search" label={notesTexts.search} onValue={setSearch} />}>
        <LiveTable path={route`/notes?search=${search.trim()}`} columns={columns} empty={empty} />
      </Section>
    </View>
  );
}
