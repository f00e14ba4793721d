import type { Session } from '../../session/records.ts';
import type { Risk } from '../../session/tool.ts';

/** For a command that affects everyone in the chat. */
export const adminsInGroups = ({ address }: Session): Risk => (address.type === 'group' ? 'restricted' : 'safe');
