import type { Core } from '../core.ts';
import type { Command, Handled, Incoming } from '../feature.ts';
import { commandTexts } from '../gateway/commands/texts.ts';
import { language } from '../session/settings.ts';
import { UserError } from '../util/errors.ts';
import { oneLine, shorten } from '../util/strings.ts';
import { lines, type Text } from '../util/text.ts';
import { findTask, listTasks, type ShownReport, stopTask, type Task, tellTask } from './tasks.ts';
import { taskTexts as texts } from './texts.ts';

const usage = 'ID [stop | say TEXT]';
const mostLines = 60;
const longestInline = 3000;

function line(task: Task, now: number): Text {
  const { depth, name, id, kind, status, waitingFor, startedAt, endedAt = now, detail } = task;
  const shown = { name: oneLine(name), detail: detail && oneLine(detail, 80) };
  return texts.line({ ...shown, depth, id, kind, state: waitingFor ?? status, tookMs: endedAt - startedAt });
}

async function list(core: Core, incoming: Incoming): Promise<Handled> {
  const tasks = await listTasks(core, incoming);
  if (tasks.length === 0) return { reply: texts.none };
  const more = tasks.length > mostLines && texts.more(tasks.length - mostLines);
  return { reply: lines(...tasks.slice(0, mostLines).map((task) => line(task, incoming.now)), more, '', texts.footer) };
}

function account(
  heading: Text,
  task: string | undefined,
  report: ShownReport | undefined,
  { settings }: Incoming,
): Handled {
  const { result = '', reason, incomplete, worktree, file, stoppedBy, status, withheld } = report ?? {};
  const long = result.length > longestInline;
  const whyNone = withheld ? texts.withheld : texts.noResult;
  const text = lines(
    heading,
    task !== undefined && texts.task(shorten(task, 500)),
    status === 'stopped' ? texts.stoppedBy(stoppedBy && oneLine(stoppedBy)) : reason && texts.reason(reason),
    incomplete && texts.incomplete,
    worktree && texts.worktree(worktree.branch),
    status === 'completed' && (result ? texts.result(shorten(result, long || file ? 500 : longestInline)) : whyNone),
  )[settings.get(language)];
  const name = 'result.txt';
  return { reply: { text, file: file ? { name, path: file } : long ? { name, text: result } : undefined } };
}

async function show(core: Core, typed: string, incoming: Incoming): Promise<Handled> {
  const found = await findTask(core, incoming, typed);
  if ('receipt' in found)
    return account(texts.deleted(found.receipt.name), found.receipt.task, found.receipt, incoming);
  return account(line({ ...found.task, depth: 0 }, incoming.now), found.subtask?.task, found.subtask?.report, incoming);
}

async function act(core: Core, args: string, incoming: Incoming): Promise<Handled> {
  if (!args) throw new UserError(commandTexts.usage(`/task ${usage}`));
  // People also put the verb first.
  const ordered = args.replace(/^(?:(stop|停止)\s+(.+)|(say|说)\s+(\S+))/i, '$2$4 $1$3');
  const [, target = ordered, stops, message] =
    /^(.{1,64}?)\s+(?:(stop|停止)|(?:say|说)(?:\s+|$)(.*))$/is.exec(ordered) ?? [];
  if (stops) {
    const { task, changes } = await stopTask(core, incoming, target);
    return { reply: texts.stopping(oneLine(task.name)), changes };
  }
  if (message === undefined) return show(core, target, incoming);
  if (!message) throw new UserError(commandTexts.usage('/task ID say TEXT'));
  const { task, changes } = await tellTask(core, incoming, target, message);
  return { reply: texts.told(oneLine(task.name)), changes };
}

export function taskCommands(core: Core): Command[] {
  return [
    { name: 'tasks', help: texts.helpTasks, risk: 'safe', run: (_, incoming) => list(core, incoming) },
    { name: 'task', usage, help: texts.helpTask, risk: 'safe', run: (args, incoming) => act(core, args, incoming) },
  ];
}
