import type { Risk } from '../../config/config.ts';
import type { Session } from '../../session/records.ts';

/** For a command that affects everyone in the chat. */
export const adminsInGroups = ({ address }: Session): Risk => (address.type === 'group' ? 'restricted' : 'safe');
