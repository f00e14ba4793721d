// Recognises a command in any of its spellings, checks the right to it, and runs it.

import type { InboundMessage } from '../../adapters/adapter.ts';
import type { Permission } from '../../authority/authority.ts';
import type { Risk } from '../../config/config.ts';
import type { Core } from '../../core.ts';
import { allCommands, type Command, type Handled, type Incoming } from '../../feature.ts';
import type { Session } from '../../session/records.ts';
import { StoreUnavailable } from '../../store/database.ts';
import { UserError } from '../../util/errors.ts';
import { nearest } from '../../util/nearest.ts';
import { firstWord } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';

/** The risk of a command that affects everyone in the chat. */
export const adminsInGroups = ({ address }: Session): Risk => (address.type === 'group' ? 'restricted' : 'safe');

const texts = {
  unknown: (name: string, meant: string | undefined): Text => ({
    en: `There is no /${name}.${meant ? ` Did you mean /${meant}?` : ''} /help lists the commands.`,
    zh: `没有 /${name} 这个命令。${meant ? `你是指 /${meant} 吗？` : ''}发送 /help 查看全部命令。`,
  }),
  failed: (name: string): Text => ({
    en: `/${name} failed and changed nothing. The log has the cause.`,
    zh: `/${name} 执行失败，没有任何改动。原因见日志。`,
  }),
};

export interface TypedCommand {
  name: string;
  args: string;
}

/** Other bots' names for these commands. They are only suggested, and never run. */
const synonyms = new Map(
  Object.entries({
    cancel: 'stop',
    config: 'session',
    notes: 'memory',
    remind: 'cron',
    reminders: 'cron',
    reset: 'new',
    set: 'session.set',
    settings: 'session',
  }),
);

/** A forwarded message is never a command, since someone else wrote it. */
export function readCommand({ text, forwarded }: Pick<InboundMessage, 'text' | 'forwarded'>): TypedCommand | undefined {
  const match = forwarded ? null : /^\s*[/／]([a-z][\w.]{0,40})(?:\s+(.*))?$/is.exec(text);
  if (!match?.[1]) return undefined;
  // Telegram sends /start when someone first opens the DM.
  const name = match[1].toLowerCase().replace(/^start$/, 'help');
  return { name, args: match[2]?.trim() ?? '' };
}

/** `/session.set`, `/session_set` and `/session set` are one command. */
export function findCommand(core: Core, { name, args }: TypedCommand): { command: Command; args: string } | undefined {
  const commands = allCommands(core);
  const named = (wanted: string): Command | undefined =>
    commands.find((command) => command.name.replaceAll('_', '.') === wanted.replaceAll('_', '.'));
  const [word, rest] = firstWord(args);
  const inTwoWords = named(`${name}.${word.toLowerCase()}`);
  const command = inTwoWords ?? named(name);
  return command && { command, args: inTwoWords ? rest : args };
}

export function permissionOfCommand({ name, risk }: Command, chat: Session): Permission {
  return { capability: `command:${name}`, risk: typeof risk === 'function' ? risk(chat) : risk };
}

function nearestCommand(core: Core, { name }: TypedCommand): string | undefined {
  const names = allCommands(core).map((command) => command.name);
  return nearest(name, names);
}

/** An unknown command in a group may be meant for another bot. */
export function isForThisBot(core: Core, { message }: Incoming, typed: TypedCommand): boolean {
  if (message.mentionsBot || message.address.type === 'dm' || findCommand(core, typed)) return true;
  // `/vote` is close to `/mute`, but people seldom mistype a first letter.
  return nearestCommand(core, typed)?.[0] === typed.name[0];
}

export async function runCommand(core: Core, incoming: Incoming, typed: TypedCommand): Promise<Handled> {
  const { person, chat } = incoming;
  const found = findCommand(core, typed);
  if (!found) return { reply: texts.unknown(typed.name, synonyms.get(typed.name) ?? nearestCommand(core, typed)) };
  const { command, args } = found;
  try {
    await core.authority.demand(person, chat.address, permissionOfCommand(command, chat), `/${command.name}`);
    return await command.run(args, incoming);
  } catch (error) {
    if (error instanceof UserError) return { reply: error.text };
    if (error instanceof StoreUnavailable) throw error;
    core.log.error(`/${command.name} failed.`, { error });
    return { reply: texts.failed(command.name) };
  }
}
