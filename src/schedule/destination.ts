// The `to` argument, which sends a schedule's results to another chat.

import * as z from 'zod';
import type { Core } from '../core.ts';
import { findChat, showChat } from '../gateway/chat-names.ts';
import type { CallScope } from '../session/tool.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import type { Schedule } from './records.ts';

export const toInput = z.string().trim().max(200).optional().describe('Another chat to post in, as the owner names it');

export interface Destination {
  to?: string;
  /** The chat that `to` was found to mean, as the card shows it. It ends with the chat's id. */
  chat?: string;
}

export async function pinDestination(core: Core, { session, call }: CallScope, to?: string): Promise<Destination> {
  const chat = to ? await findChat(core, to, { session, actor: call.actor }) : undefined;
  if (chat && session.parentId) throw new UserError("A subtask's job reports to its parent, so it takes no to.");
  return chat && chat.id !== session.id ? { to, chat: showChat(chat) } : { to: undefined };
}

/** It keeps the asker's name for the chat, since other people chose the chat's own. */
export async function destinationOf(
  core: Core,
  scope: CallScope,
  { to = '', chat }: Destination,
): Promise<Schedule['to']> {
  const [, id] = /(\w+)\)$/.exec(chat ?? '') ?? [];
  return id ? { id: (await findChat(core, id, scope)).id, name: oneLine(to) } : undefined;
}
