import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { placeOf } from '../../../chat.ts';
import type { Named, Page, PersonLine, SessionNode } from '../../shapes.ts';
import { act } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say, wordFor } from '../data/language.ts';
import { useLive, useLivePages } from '../data/live.ts';
import { Section, View } from '../parts/layout.tsx';
import { Loaded, ShowMore } from '../parts/loaded.tsx';
import { Avatar, nameOf } from '../parts/marks.tsx';
import { Search } from '../parts/search.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

const levels = [2, 1, 0, -1];

function LevelOptions(): VNode[] {
  return levels.map((level) => (
    <option key={level} value={level}>{`${wordFor(vocabulary.levels, level)} (${level})`}</option>
  ));
}

/** Saving is a step of its own, because arrow keys pass through other levels on their way. */
function LevelField({ person, place, level }: { person: Named; place?: Named; level: number }): VNode {
  const [picked, setPicked] = useState<string>();
  async function save(event: Event): Promise<void> {
    event.preventDefault();
    const body = { person: person.id, place: place?.id, level: picked === 'reset' ? picked : Number(picked) };
    await act('/people/level', body);
    setPicked(undefined);
  }
  return (
    <form class="cluster level" onSubmit={save}>
      <select
        aria-label={say(texts.people.levelOf(nameOf(person), place && nameOf(place)))}
        value={picked ?? level}
        onChange={({ currentTarget }) => setPicked(currentTarget.value)}
      >
        <LevelOptions />
        {place && <option value="reset">{say(texts.people.asElsewhere)}</option>}
      </select>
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
      <div class="person">
        <Avatar person={person} />
        <div>
          <bdi>{nameOf(person)}</bdi> <span class="muted">{person.handle && `@${person.handle}`}</span>
          <p class="id muted">{person.id}</p>
        </div>
      </div>
    ),
  },
  {
    title: texts.people.everywhere,
    cell: (person) =>
      person.owner ? (
        <span class="stamp">{say(vocabulary.levels[3])}</span>
      ) : (
        <LevelField person={person} level={person.level} />
      ),
  },
  {
    title: texts.people.inGroups,
    cell: (person) =>
      person.places.map((place) => <LevelField key={place.id} person={person} place={place} level={place.level} />),
  },
];

/** For someone whom the bot has never let in, or for a first level in one group. */
function LevelForm(): VNode {
  const [person, setPerson] = useState('');
  const [level, setLevel] = useState(1);
  const [place, setPlace] = useState('');
  const chats = useLive<Page<SessionNode>>('/sessions').data?.items ?? [];
  const groups = new Map(chats.map((chat) => [placeOf(chat.address), nameOf(chat)]));
  groups.delete(undefined);

  async function save(event: Event): Promise<void> {
    event.preventDefault();
    if (await act('/people/level', { person, level, place: place || undefined })) setPerson('');
  }

  return (
    <form class="cluster" onSubmit={save}>
      <input
        required
        placeholder="telegram:1001"
        aria-label={say(texts.people.id)}
        value={person}
        onInput={({ currentTarget }) => setPerson(currentTarget.value)}
      />
      <select
        aria-label={say(texts.people.level)}
        value={level}
        onChange={({ currentTarget }) => setLevel(Number(currentTarget.value))}
      >
        <LevelOptions />
      </select>
      <select
        aria-label={say(texts.people.where)}
        value={place}
        onChange={({ currentTarget }) => setPlace(currentTarget.value)}
      >
        <option value="">{say(texts.people.everywhere)}</option>
        {[...groups].map(([id, name]) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
      </select>
      <button type="submit">{say(texts.people.setLevel)}</button>
      <p class="small muted">{say(texts.people.whereId)}</p>
    </form>
  );
}

export function People(): VNode {
  const [search, setSearch] = useState('');
  const live = useLivePages<Page<PersonLine>>(route`/people?search=${search}`);
  const empty = search ? texts.noMatch : texts.people.none;
  return (
    <View title={texts.people.title} about={texts.people.about}>
      <Section title={texts.people.byId}>
        <LevelForm />
      </Section>
      <Section title={texts.people.known} tools={<Search label={texts.people.search} onSearch={setSearch} />}>
        <Loaded live={live}>
          {({ items }) => <Table columns={columns} rows={items} keyOf={({ id }) => id} empty={empty} />}
        </Loaded>
        <ShowMore live={live} />
      </Section>
    </View>
  );
}
