// Lists, stops and follows up a chat's background work for people, from `/tasks`, `/task` and the console.

import type { Card } from '../authority/cards/card.ts';
import type { Core } from '../core.ts';
import type { Asker } from '../feature.ts';
import { mayStop } from '../gateway/commands/stop.ts';
import { takesPart } from '../session/actor.ts';
import { mayRead } from '../session/origin.ts';
import type { Session } from '../session/records.ts';
import { runningWork, stopWork, type Work } from '../session/work.ts';
import type { Change } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { unreadReports } from './notices.ts';
import { followUp } from './operations.ts';
import { type Report, recentChildren, reportOrigin, type Subtask, subtaskOf } from './records.ts';
import { enabled } from './settings.ts';
import { taskTexts } from './texts.ts';

const endedListed = 10;

export interface Task extends Work {
  /** 0 for the chat's own. */
  depth: number;
  /** It, or something under it, has an open card of this kind. */
  waitingFor?: Card['kind'];
}

/** With `withheld`, it has a result that the asker may not read. */
export type ShownReport = Report & { withheld?: boolean };

type Found = { task: Task; subtask?: Subtask & { report?: ShownReport } } | { receipt: ShownReport };

async function runningUnder(core: Core, session: Session, cards: readonly Card[], depth: number): Promise<Task[]> {
  const tasks: Task[] = [];
  for (const work of await runningWork(core.store, session)) {
    if (work.kind === 'timer') continue;
    const own = work.runsIn && (await core.sessions.get(work.runsIn));
    const below = own ? await runningUnder(core, own, cards, depth + 1) : [];
    const kinds = [
      ...cards.filter((card) => card.sessionId === work.id).map(({ kind }) => kind),
      ...below.map((task) => task.waitingFor),
    ];
    const waitingFor = (['approval', 'question'] as const).find((kind) => kinds.includes(kind));
    tasks.push({ ...work, depth, waitingFor }, ...below);
  }
  return tasks;
}

const asTask = (work: Work): Task => ({ ...work, depth: 0 });

/** Everything that runs in a chat's tree, each parent before its children. */
export async function runningTasks(core: Core, chat: Session): Promise<Task[]> {
  return runningUnder(core, chat, await core.cards.ofTree(chat.id), 0);
}

/** What runs, and then the subtasks that ended last. */
async function tasksOf(core: Core, chat: Session): Promise<Task[]> {
  const running = await runningTasks(core, chat);
  const recent = await recentChildren(core.store, chat.id, endedListed);
  return [...running, ...recent.filter(({ id }) => !running.some((task) => task.id === id)).map(asTask)];
}

/** Anyone may see what they started. The rest takes the right to `check_subtask`. */
async function seesAll({ authority }: Core, { person, chat }: Asker): Promise<boolean> {
  const rank = await authority.rankOf(person, chat.address);
  return authority.allows(rank, { capability: 'tool:check_subtask', risk: 'restricted' });
}

export async function listTasks(core: Core, asker: Asker): Promise<Task[]> {
  const all = await seesAll(core, asker);
  return (await tasksOf(core, asker.chat)).filter(({ actor }) => all || takesPart(asker.person, actor));
}

/** Leaves out a task's words and its result where the asker may not read them. */
export async function findTask(core: Core, asker: Asker, typed: string): Promise<Found> {
  const found = await lookUpTask(core, asker, typed);
  const reader = { id: asker.person.id, rank: await core.authority.rankOf(asker.person, asker.chat.address) };
  const shown = (report: Report): ShownReport =>
    mayRead(reportOrigin(report), reader)
      ? report
      : { ...report, task: report.name, result: undefined, file: undefined, withheld: Boolean(report.result) };
  if ('receipt' in found) return { receipt: shown(found.receipt) };
  if (!found.subtask) return found;
  const { origin, task, name, report } = found.subtask;
  const subtask = { ...found.subtask, task: mayRead(origin, reader) ? task : name, report: report && shown(report) };
  return { ...found, subtask };
}

/** By id, by the start of an id, or by name. What is missing, foreign or not theirs to see gets one answer. */
async function lookUpTask(core: Core, asker: Asker, typed: string): Promise<Found> {
  const wanted = typed.toLowerCase();
  const tasks = await listTasks(core, asker);
  const named = tasks.filter(({ id, name }) => [id, name.toLowerCase()].includes(wanted));
  const begun = tasks.filter(
    ({ id }) => wanted.length >= 4 && [id, id.replace(/^[a-z]+_/, '')].some((form) => form.startsWith(wanted)),
  );
  const [task, ...others] = named.length > 0 ? named : begun;
  if (task && others.length > 0) throw new UserError(taskTexts.ambiguous([task, ...others].map(({ id }) => id)));

  const subtask = await subtaskOf(core.store, task?.id ?? wanted);
  if (task) return { task, subtask };
  const all = await seesAll(core, asker);
  if (subtask?.rootId === asker.chat.id && (all || takesPart(asker.person, subtask.actor)))
    return { task: asTask(subtask), subtask };
  const left = all
    ? (await unreadReports(core.store, asker.chat.id)).findLast(({ report }) => report.id === wanted)
    : undefined;
  if (left) return { receipt: left.report };
  throw new UserError(taskTexts.noSuchTask(oneLine(typed)));
}

export async function stopTask(
  core: Core,
  asker: Asker,
  typed: string,
): Promise<{ task: Task; changes: readonly Change[] }> {
  const { person, chat } = asker;
  const found = await findTask(core, asker, typed);
  if ('receipt' in found || found.task.status !== 'active') throw new UserError(taskTexts.endedAlready);
  const { task } = found;
  if (!mayStop(core, person, await core.authority.rankOf(person, chat.address), task))
    throw new UserError(taskTexts.notYours);
  return { task, changes: stopWork(task, { by: person }) };
}

/** A person's own follow-up, judged as `send_to_subtask`. */
export async function tellTask(
  core: Core,
  asker: Asker,
  typed: string,
  message: string,
): Promise<{ task: Task; changes: Change[] }> {
  const { person, chat } = asker;
  await core.authority.demand(
    person,
    chat.address,
    { capability: 'tool:send_to_subtask', risk: 'dangerous' },
    '/task say',
  );
  const found = await findTask(core, asker, typed);
  const session = 'task' in found && found.subtask && (await core.sessions.get(found.subtask.sessionId));
  if (!('task' in found && found.subtask && session)) throw new UserError(taskTexts.cannotBeTold);
  const parent = { session, settings: await core.settings.of(session), now: core.clock.now() };
  if (!parent.settings.get(enabled)) throw new UserError(taskTexts.switchedOff);
  return { task: found.task, changes: await followUp(core, parent, found.subtask, message, { people: [person] }) };
}
