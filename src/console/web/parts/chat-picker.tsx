// Picks one of all the chats, or of all the groups, with a search that narrows the list.
import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import { placeOf } from '../../../chat.ts';
import type { Text } from '../../../util/text.ts';
import type { ChatLine, ChatList, Named } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { pageTexts } from '../texts/page.ts';
import { Select, TextField } from './inputs.tsx';
import { nameOf, showPlace } from './marks.tsx';

const texts = {
  find: { chat: { en: 'Find a chat', zh: '查找聊天' }, group: { en: 'Find a group', zh: '查找群组' } },
  more: { en: 'There are more. Search for them.', zh: '还有更多，请搜索。' },
};

const chatLabel = (chat: ChatLine): string => `${nameOf(chat)} (${showPlace(chat.address)})`;

/** A group stands for its topics, and a server for its channels. */
function groupLabel(chat: ChatLine): string {
  return chat.address.server ? nameOf(chat).replace(/ #.*$/, '') : nameOf(chat);
}

/** Two that would look alike show their ids on the platform too. */
function optionsOf(chats: readonly ChatLine[], kind: Props['kind']): Named[] {
  const all = chats.map((chat) => {
    const { address } = chat;
    const place = placeOf(address) ?? '';
    return kind === 'group'
      ? { id: place, name: groupLabel(chat), mark: place }
      : { id: chat.id, name: chatLabel(chat), mark: address.chat };
  });
  // Reversed, so that the first chat of a group names it.
  const firsts = new Map(all.toReversed().map((option) => [option.id, option]));
  const options = all.filter((option) => firsts.get(option.id) === option);
  const namesakes = new Map<string, number>();
  for (const { name } of options) namesakes.set(name, (namesakes.get(name) ?? 0) + 1);
  return options.map(({ id, name, mark }) => ({ id, name: namesakes.get(name) === 1 ? name : `${name} · ${mark}` }));
}

interface Props {
  /** The value is a chat's id, or a group's place. */
  kind: 'chat' | 'group';
  label: Text;
  /** What the empty value is called. */
  none: Text;
  value: string;
  /** What the value is called if it is no chat, as with a subtask. */
  valueName?: string;
  onValue(value: string): void;
}

export function ChatPicker({ kind, label, none, value, valueName, onValue }: Props): VNode {
  const [search, setSearch] = useState('');
  const { data } = useLive<ChatList>(route`/chats?type=${kind}&search=${search.trim()}`, 'costly');
  const options = optionsOf(data?.items ?? [], kind);
  // What is picked stays in the list when a search leaves it out.
  const picked = useRef<Named | undefined>(undefined);
  const listed = options.find(({ id }) => id === value);
  if (listed) picked.current = listed;
  const unlistedName = picked.current?.id === value ? picked.current.name : valueName;
  return (
    <div class="picker">
      <TextField
        label={texts.find[kind]}
        value={search}
        onValue={setSearch}
        onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
      />
      <Select label={label} value={value} onValue={onValue}>
        <option value="">{say(none)}</option>
        {value && !listed && <option value={value}>{unlistedName}</option>}
        {options.map(({ id, name }) => (
          <option key={id} value={id}>
            {name}
          </option>
        ))}
        {search && data?.items.length === 0 && <option disabled>{say(pageTexts.noMatch)}</option>}
        {data?.truncated && <option disabled>{say(texts.more)}</option>}
      </Select>
    </div>
  );
}
