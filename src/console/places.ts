// The console's own chats, and who speaks in them.
import { type Address, dmOf, localPlatforms, type Person, placeOf } from '../chat.ts';
import { newChat } from '../session/records.ts';
import type { Language, Text } from '../util/text.ts';
import type { WindowName } from './shapes.ts';

const ownerName: Text = { en: 'Owner', zh: '主人' };

export const owner: Person = { id: 'console:owner', name: ownerName.en };

export const mcpKind = 'mcp';
/** This is not an owner's DM, so `permissionMode: auto` never applies to MCP clients. */
export const mcpAddress: Address = { platform: 'console', type: 'dm', chat: 'mcp' };

const pretend = (name: string): Person => ({
  id: `playground:${name.toLowerCase()}`,
  name,
  handle: name.toLowerCase(),
});

/** The playground's members and their starting levels, which apply in its group alone. */
export const pretendMembers = [
  { person: pretend('Adam'), level: 2 },
  { person: pretend('Tara'), level: 1 },
  { person: pretend('Alice'), level: 0 },
  { person: pretend('Bob'), level: 0 },
];

export interface Place {
  address: Address;
  title: Text;
  speakers: readonly Person[];
}

export const places: Readonly<Record<WindowName, Place>> = {
  chat: { address: dmOf(owner.id), title: { en: 'Console', zh: '控制台' }, speakers: [owner] },
  dm: {
    address: dmOf('playground:owner'),
    title: { en: 'Playground DM', zh: '演练私聊' },
    speakers: [pretend('Owner')],
  },
  group: {
    address: { platform: 'playground', type: 'group', chat: 'group' },
    title: { en: 'Playground group', zh: '演练群' },
    speakers: [pretend('Owner'), ...pretendMembers.map(({ person }) => person)],
  },
};

const ownerIds = localPlatforms.map((platform) => `${platform}:owner`);

export const ownNames: Readonly<Record<string, Text>> = Object.fromEntries([
  ...ownerIds.map((id) => [id, ownerName]),
  ...Object.values(places).map(({ address, title }) => [newChat(address, '', 0).id, title]),
  [placeOf(places.group.address), places.group.title],
]);

/** The person at a page in that language, which the bot then answers in. */
export function speaking(person: Person, language: Language | undefined): Person {
  return language ? { ...person, language, name: ownNames[person.id]?.[language] ?? person.name } : person;
}
