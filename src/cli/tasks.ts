// The running bot's work, through its console's API.

import { loadConfig } from '../config/load.ts';
import { callConsole } from '../console/client.ts';
import type { Done, RunningTask, Tasks } from '../console/shapes.ts';
import { duration } from '../subtask/texts.ts';
import { printable } from '../util/printable.ts';
import { oneLine } from '../util/strings.ts';

function lineOf({ id, kind, name, depth, people, startedAt, detail, waitingFor }: RunningTask, now: number): string[] {
  const state = waitingFor ? `waits for ${waitingFor === 'approval' ? 'approval' : 'an answer'}` : 'running';
  const what = [kind !== 'turn' && oneLine(name), detail && `(${oneLine(detail)})`];
  const who = people.length > 0 && `for ${oneLine(people.map((person) => person.name).join(', '))}`;
  return [id, kind, duration(now - startedAt).en, state, '  '.repeat(depth) + [...what, who].filter(Boolean).join(' ')];
}

/** Each chat's work under its name, in columns. Names come last, since their width on screen is unknown. */
function showTasks({ now, items, truncated }: Tasks): string {
  if (items.length === 0) return 'Nothing is running.';
  const rows = items.map((task) => lineOf(task, now));
  const widths = [0, 1, 2, 3].map((column) => rows.reduce((most, row) => Math.max(most, row[column]?.length ?? 0), 0));
  const lines = items.flatMap(({ chat }, index) => {
    const line = `  ${rows[index]?.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join('  ')}`.trimEnd();
    if (chat.id === items[index - 1]?.chat.id) return [line];
    return ['', `${oneLine(chat.name)} (${chat.address.platform} ${chat.address.type}, ${chat.id})`.trimStart(), line];
  });
  if (truncated) lines.push('', 'More chats are at work. The console lists them all.');
  return lines.slice(1).join('\n');
}

export async function tasks({ config: file, json }: { config?: string; json?: boolean }): Promise<void> {
  const { dataDir } = (await loadConfig({ file })).values;
  const running = await callConsole<Tasks>(dataDir, '/tasks');
  console.log(printable(json ? JSON.stringify(running, null, 2) : showTasks(running)));
}

export async function cancel(args: { operand: string; config?: string; turn?: boolean }): Promise<void> {
  const { operand, config: file, turn = false } = args;
  const { dataDir } = (await loadConfig({ file })).values;
  const { reply } = await callConsole<Done>(dataDir, `/tasks/${encodeURIComponent(operand.trim())}/stop`, { turn });
  console.log(printable(reply.en));
}
