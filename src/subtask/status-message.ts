// The one message that shows a chat its slower subtasks. It is edited when one starts or ends, never on a timer.

import type { Core } from '../core.ts';
import { defineAction } from '../session/actions.ts';
import { variable } from '../session/history.ts';
import { withdraw } from '../session/inbox.ts';
import { edit, send } from '../session/outbox.ts';
import type { Effect, Scope } from '../session/scope.ts';
import { language, timezone } from '../session/settings.ts';
import { lines } from '../util/text.ts';
import { localTime } from '../util/time.ts';
import { recentChildren, type Subtask } from './records.ts';
import { taskTexts } from './texts.ts';

const slowMs = 10_000;
/** Changes this close together share one edit. */
const editDelayMs = 1000;
/** Keeps it within one message on every platform. */
const mostLines = 20;
const key = 'subtask.status';

export const statusDue = defineAction('subtask.status');

/** `since` is when the first of these subtasks started, and `text` what was last sent. */
const statusMessage = variable<{ since: number; text?: string }>('subtask.status');

const tagOf = ({ session }: Scope, since: number): string => `status:${session.id}:${since}`;
const dueAt = ({ session, now }: Scope, time: number): Effect[] =>
  statusDue.post(session.id, undefined, { key, dueAt: time, setAt: now });

function render({ settings }: Scope, children: readonly Subtask[]): string {
  const shown = children.slice(0, mostLines).map(({ name, status, startedAt, endedAt }) => {
    const since = localTime(startedAt, settings.get(timezone)).slice(-5);
    return taskTexts.statusLine(name, status, endedAt === undefined ? { since } : { tookMs: endedAt - startedAt });
  });
  const more = children.length > mostLines && taskTexts.more(children.length - mostLines);
  return lines(taskTexts.statusHeading, ...shown, more)[settings.get(language)];
}

/** To be called in a chat whenever one of its children has started or ended. */
export function scheduleStatus(scope: Scope, anyRunning: boolean): Effect[] {
  const { session, state, now } = scope;
  if (session.parentId) return [];
  const current = statusMessage.get(state);
  if (!current) return anyRunning ? [statusMessage.set({ since: now }), ...dueAt(scope, now + slowMs)] : [];
  if (current.text) return dueAt(scope, anyRunning ? now + editDelayMs : 0);
  return anyRunning ? [] : [statusMessage.set(undefined), withdraw(session.id, key)];
}

export async function updateStatus({ store }: Core, scope: Scope): Promise<Effect[]> {
  const { session, state, now } = scope;
  const current = statusMessage.get(state);
  if (!current) return [];
  const { since } = current;
  const recent = await recentChildren(store, session.id, mostLines);
  const children = recent.filter(({ endedAt = now, polled }) => endedAt >= since && !polled);
  const starts = children.filter(({ status }) => status === 'active').map(({ startedAt }) => startedAt);
  const text = render(scope, children);
  const remembered = statusMessage.set(starts.length > 0 ? { since, text } : undefined);
  if (current.text)
    return [remembered, ...(text === current.text ? [] : edit(session.address, tagOf(scope, since), { text }))];
  if (starts.length === 0) return [remembered];
  const slowAt = Math.min(...starts) + slowMs;
  return slowAt > now ? dueAt(scope, slowAt) : [remembered, ...send(session.address, { text }, tagOf(scope, since))];
}

/** For a chat whose subtasks are all being deleted. */
export function closeStatus(scope: Scope): Effect[] {
  const current = statusMessage.get(scope.state);
  if (!current) return [];
  const text = taskTexts.statusCleared[scope.settings.get(language)];
  return [
    statusMessage.set(undefined),
    ...(current.text ? edit(scope.session.address, tagOf(scope, current.since), { text }) : []),
  ];
}
