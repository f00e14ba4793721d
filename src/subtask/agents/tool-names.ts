// Agent files written for Claude Code name its tools. These are ours for the same jobs.

const delegation = [
  'create_subtask',
  'send_to_subtask',
  'set_subtask_setting',
  'delete_subtask',
  'check_subtask',
  'wait_subtasks',
  'stop_task',
];

const equivalents = new Map<string, readonly string[]>([
  ['read', ['read_file']],
  ['write', ['write_file']],
  ['edit', ['edit_file']],
  ['multiedit', ['edit_file']],
  ['notebookedit', ['edit_file']],
  ['glob', ['list_files']],
  ['ls', ['list_files']],
  ['grep', ['search_files']],
  ['killshell', ['stop_task']],
  ['killbash', ['stop_task']],
  ['taskstop', ['stop_task']],
  ['askuserquestion', ['ask_user']],
  ['skill', ['*skill*']],
  ['workflow', ['run_workflow']],
  ['task', delegation],
  ['agent', delegation],
]);

/** Splits `Read, Bash(git add, git diff) Grep` between its tools. */
export function splitTools(text: string): string[] {
  return text.match(/[^\s,，、()[\]"']+(?:\([^()]*\))?/g) ?? [];
}

/** Names or globs. What brackets narrow is dropped: each call is judged by Errand's own rules anyway. */
export function ourTools(written: string): readonly string[] {
  const name = written.replace(/\(.*/s, '');
  if (name.startsWith('mcp__')) return name.split('__').length === 2 ? [`${name}__*`] : [name];
  return equivalents.get(name.toLowerCase()) ?? [name.replace(/(?<=[a-z])(?=[A-Z])/g, '_').toLowerCase()];
}

/** The types in `Task(a, b)` or `Agent(a, b)`, if the list has one. */
export function agentsNamedIn(tools: readonly string[]): string[] | undefined {
  const lists = tools.flatMap((tool) => /^(?:task|agent)\((.*)\)$/is.exec(tool)?.[1] ?? []);
  return lists.length > 0 ? lists.flatMap(splitTools) : undefined;
}
