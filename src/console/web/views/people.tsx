import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import type { Named, PersonLine } from '../../shapes.ts';
import { act } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say, wordFor } from '../data/language.ts';
import { ChatPicker } from '../parts/chat-picker.tsx';
import { Select, TextField } from '../parts/inputs.tsx';
import { Section, View } from '../parts/layout.tsx';
import { Avatar, nameOf } from '../parts/marks.tsx';
import { type Column, LiveTable } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

export const peopleTexts = {
  title: { en: 'People', zh: '用户' },
  about: {
    en: 'Members use safe tools, trusted people sensitive ones, and admins restricted ones. Dangerous ones need you.',
    zh: '成员可用安全的工具，受信任者可用敏感的，管理员可用受限的。危险的工具需要你批准。',
  },
  known: { en: 'Known to the bot', zh: '机器人认识的人' },
  none: { en: 'People appear here once they have spoken or have a level.', zh: '发过言或有等级的人会显示在这里。' },
  search: { en: 'Find a name or an id', zh: '查找名字或 ID' },
  everywhere: { en: 'Everywhere', zh: '所有地方' },
  inGroups: { en: 'In one group', zh: '单个群内' },
  asElsewhere: { en: 'As elsewhere', zh: '与别处相同' },
  levelOf: (name: string, group?: string): Text =>
    group
      ? { en: `Level of ${name} in ${group}`, zh: `${name} 在 ${group} 的等级` }
      : { en: `Level of ${name}`, zh: `${name} 的等级` },
  byId: { en: 'Give a level', zh: '授予等级' },
  id: { en: 'Their id', zh: '对方的 ID' },
  level: { en: 'Their level', zh: '对方的等级' },
  where: { en: 'Where it holds', zh: '生效范围' },
  setLevel: { en: 'Set level', zh: '设置等级' },
  whereId: { en: 'The bot tells strangers their id when they write to it.', zh: '陌生人私聊时，机器人会告知其 ID。' },
};

const levels = [2, 1, 0, -1];

function LevelOptions(): VNode[] {
  return levels.map((level) => (
    <option key={level} value={level}>{`${wordFor(vocabulary.levels, level)} (${level})`}</option>
  ));
}

/** Saving is a step of its own, because arrow keys pass through other levels on their way. */
function LevelField({ person, place, level }: { person: Named; place?: Named; level: number }): VNode {
  const [picked, setPicked] = useState<string>();
  const label = peopleTexts.levelOf(nameOf(person), place && nameOf(place));
  async function save(event: Event): Promise<void> {
    event.preventDefault();
    const body = { person: person.id, place: place?.id, level: picked === 'reset' ? picked : Number(picked) };
    await act('/people/level', body);
    setPicked(undefined);
  }
  return (
    <form class="cluster level" onSubmit={save}>
      <Select label={label} value={picked ?? level} onValue={setPicked}>
        <LevelOptions />
        {place && <option value="reset">{say(peopleTexts.asElsewhere)}</option>}
      </Select>
      {place && <bdi>{nameOf(place)}</bdi>}
      {picked !== undefined && picked !== String(level) && (
        <button type="submit" class="primary">
          {say(texts.save)}
        </button>
      )}
    </form>
  );
}

const columns: Column<PersonLine>[] = [
  {
    title: texts.columns.who,
    look: 'wide',
    cell: (person) => (
      <div class="person row">
        <Avatar person={person} />
        <div>
          <bdi>{nameOf(person)}</bdi> <span class="muted">{person.handle && `@${person.handle}`}</span>
          {nameOf(person) !== person.id && <p class="id muted">{person.id}</p>}
        </div>
      </div>
    ),
  },
  {
    title: peopleTexts.everywhere,
    cell: (person) =>
      person.owner ? (
        <span class="stamp">{say(vocabulary.levels[3])}</span>
      ) : (
        <LevelField person={person} level={person.level} />
      ),
  },
  {
    title: peopleTexts.inGroups,
    cell: (person) =>
      person.places.map((place) => <LevelField key={place.id} person={person} place={place} level={place.level} />),
  },
];

/** For someone whom the bot has never let in, or for a first level in one group. */
function LevelForm(): VNode {
  const [person, setPerson] = useState('');
  const [level, setLevel] = useState(1);
  const [place, setPlace] = useState('');

  async function save(event: Event): Promise<void> {
    event.preventDefault();
    if (await act('/people/level', { person, level, place: place || undefined })) setPerson('');
  }

  return (
    <form class="cluster" onSubmit={save}>
      <TextField required placeholder="telegram:1001" label={peopleTexts.id} value={person} onValue={setPerson} />
      <Select label={peopleTexts.level} value={level} onValue={(picked) => setLevel(Number(picked))}>
        <LevelOptions />
      </Select>
      <ChatPicker
        kind="group"
        label={peopleTexts.where}
        none={peopleTexts.everywhere}
        value={place}
        onValue={setPlace}
      />
      <button type="submit">{say(peopleTexts.setLevel)}</button>
      <p class="small muted">{say(peopleTexts.whereId)}</p>
    </form>
  );
}

export function People(): VNode {
  const [search, setSearch] = useState('');
  const empty = search.trim() ? texts.noMatch : peopleTexts.none;
  return (
    <View title={peopleTexts.title} about={peopleTexts.about}>
      <Section title={peopleTexts.byId}>
        <LevelForm />
      </Section>
      <Section
        title={peopleTexts.known}
        tools={<TextField type="search" label={peopleTexts.search} onValue={setSearch} />}
      >
        <LiveTable path={route`/people?search=${search.trim()}`} columns={columns} empty={empty} />
      </Section>
    </View>
  );
}
