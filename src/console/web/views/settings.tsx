import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { Page, SessionDetail, SessionNode, SettingsView } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { goTo } from '../data/location.ts';
import { Empty, View } from '../parts/layout.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { nameOf, showPlace } from '../parts/marks.tsx';
import { Search } from '../parts/search.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { SettingRow } from './setting-row.tsx';

/** A subtask or an older chat, reached from its own page. */
function UnlistedOption({ id }: { id: string }): VNode {
  const { data } = useLive<SessionDetail>(route`/sessions/${id}`);
  return <option value={id}>{data ? nameOf(data) : id}</option>;
}

function ScopePicker({ id = '' }: { id?: string }): VNode {
  const chats = useLive<Page<SessionNode>>('/sessions').data?.items ?? [];
  return (
    <select
      aria-label={say(texts.settings.scope)}
      value={id}
      onChange={({ currentTarget }) => goTo('settings', currentTarget.value)}
    >
      <option value="">{say(texts.settings.everyChat)}</option>
      {id && !chats.some((chat) => chat.id === id) && <UnlistedOption id={id} />}
      {chats.map((chat) => (
        <option key={chat.id} value={chat.id}>{`${nameOf(chat)} (${showPlace(chat.address)})`}</option>
      ))}
    </select>
  );
}

export function Settings({ id }: { id?: string }): VNode {
  const live = useLive<SettingsView>(id ? route`/settings?session=${id}` : '/settings');
  const [search, setSearch] = useState('');
  const tools = (
    <div class="cluster">
      <ScopePicker id={id} />
      <Search label={texts.settings.search} onSearch={(words) => setSearch(words.toLowerCase())} />
    </div>
  );
  return (
    <View title={texts.settings.title} about={id ? texts.settings.aboutLayers : texts.settings.about} tools={tools}>
      <Loaded live={live}>
        {({ items, layers }) => {
          const found = items.filter(({ key, help }) => `${key} ${say(help)}`.toLowerCase().includes(search));
          if (found.length === 0) return <Empty text={texts.noMatch} />;
          return (
            <div class="panel">
              {found.map((setting) => (
                <SettingRow key={setting.key} setting={setting} layers={layers} sessionId={id} />
              ))}
            </div>
          );
        }}
      </Loaded>
    </View>
  );
}
