// The console's own chats, and who speaks in them.
import { type Address, dmOf, type Person } from '../chat.ts';
import type { WindowName } from './shapes.ts';

export const owner: Person = { id: 'console:owner', name: 'Owner' };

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
  title: string;
  speakers: readonly Person[];
}

export const places: Readonly<Record<WindowName, Place>> = {
  chat: { address: dmOf(owner.id), title: 'Console', speakers: [owner] },
  dm: { address: dmOf('playground:owner'), title: 'Playground DM', speakers: [pretend('Owner')] },
  group: {
    address: { platform: 'playground', type: 'group', chat: 'group' },
    title: 'Playground group',
    speakers: [pretend('Owner'), ...pretendMembers.map(({ person }) => person)],
  },
};
