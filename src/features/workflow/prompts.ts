// What the model is told about workflows, and what their agents are told about schemas.

import { type Framed, notice } from '../../session/frame.ts';
import type { Report } from '../../subtask/records.ts';
import { oneLine, shorten } from '../../util/strings.ts';
import { type Failure, limits } from './sandbox/protocol.ts';
import type { SavedWorkflow } from './saved.ts';

const mostListed = 30;

const guide = `run_workflow runs a script that directs many subtasks ("agents") in the background. Call it by name or through more_tools, with one of script, scriptPath (in the workspace) or name (saved), and optionally args (any JSON) and resumeFromRunId (reuses that run's results for unchanged calls; alone, it reruns its script). It returns an id at once: end your turn, and a notice brings the result.
A script is JavaScript, with no modules, files, network, clock or randomness:
export const meta = { name: 'audit', description: 'Audit files', phases: ['Read', 'Sum up'] };
phase('Read');
const found = await parallel(args.files.map((file) => () => agent(\`List the bugs in \${file}\`, { label: file })));
phase('Sum up');
return agent(\`Merge these lists: \${JSON.stringify(found.filter(Boolean))}\`);
- agent(prompt, {model, effort, agentType, schema, isolation: 'worktree', label, phase}): the agent's text, or an object if schema (JSON Schema, type object) is given; null if it failed. An agent sees only its prompt. At most ${limits.agents} a run.
- parallel(functions): all results, in order. pipeline(items, ...stages): each item goes through the stages without waiting for the others; a stage gets (previous, item, index). In both, a throw makes that entry null.
- phase(title), log(text): progress for people.`;

export const offerPrompts = {
  guide(saved: readonly SavedWorkflow[]): Framed {
    const lines = saved
      .slice(0, mostListed)
      .map(({ name, description }) => `- ${oneLine(name)}: ${oneLine(description, 200)}`);
    return notice('workflow-guide', [guide, 'Saved:', ...lines].join('\n'));
  },
  thisTurn: notice(
    'workflow-offer',
    'The next message asks for a workflow: use run_workflow for it, in this turn only.',
  ),
  standing: notice('workflow-offer', 'Workflows are on: use run_workflow for any task that gains from several agents.'),
  withdrawn: notice('workflow-offer', 'Workflows are off again: use run_workflow only when a notice offers it.'),
};

const overLimit = {
  time: `The script ran for ${limits.passSeconds} s without waiting for an agent. Look for an endless loop.`,
  memory: `The script ran out of memory: it has ${limits.memoryMb} MB.`,
  agents: `The script called agent() more than ${limits.agents} times. Give each agent more of the work.`,
  notes: `The script flooded its log: it may have ${limits.notes} lines, phases and reported throws in all.`,
  message: `A prompt, log line or return value was over ${limits.message} characters.`,
  traffic: `The script's prompts and log lines came to over ${limits.traffic} characters.`,
};

export const workflowPrompts = {
  description: 'Run a script that directs many subtasks.',
  started: 'Started. End your turn: a notice brings the result.',
  oneSource: 'Give one of script, scriptPath and name.',
  noMeta: "A script must begin: export const meta = { name: '...', description: '...', phases: [...] };",
  tooLong: (most: number): string => `The script is over ${most} characters. Let its agents read long data from files.`,
  notInWorkspace: (path: string): string =>
    `${JSON.stringify(path)} is not a workflow: it must be a UTF-8 file in the workspace that begins "export const meta =".`,
  notSaved: (name: string, saved: readonly string[]): string =>
    `There is no saved workflow ${JSON.stringify(name)}. There are: ${saved.join(', ')}.`,
  noSuchRun: (id: string): string => `There is no run ${JSON.stringify(id)} in this chat. Leave out resumeFromRunId.`,
  stillRunning: (id: string): string => `${id} is still running. Wait for its notice, or stop it with stop_task.`,
  tooManyRuns: (most: number): string => `This chat already has ${most} workflows running. Wait for one, or stop it.`,
  failure: (failure: Failure): string =>
    failure.kind === 'threw'
      ? `${failure.line ? `Line ${failure.line}: ` : ''}${shorten(failure.message, 1000)}`
      : overLimit[failure.kind],
  stuck: 'The script awaits a promise that no agent will settle.',
  diverged: 'On replay the script made other calls than before, so it cannot go on. Resume it as a new run.',
  badSchema: (problem: string): string => `The schema is not a usable JSON Schema: ${problem}`,
  slowSchema: 'checking it took too long, as happens with a pattern that backtracks',
  noStructure: (text: string): string =>
    `It gave no answer that fits the schema. Its last words: ${text.slice(0, 200)}`,
  /** What an agent's own words may leave out. */
  remark: ({ worktree, refused, incomplete }: Report, failure?: string): string =>
    [
      worktree && `Its changes are in ${worktree.path}, on the branch ${worktree.branch}.`,
      refused && `Its calls of ${[...new Set(refused)].join(', ')} were refused.`,
      incomplete && 'It was cut short.',
      failure,
    ]
      .filter(Boolean)
      .join(' '),
  agentDeleted: 'It was deleted.',
};

export const structurePrompts = {
  description: 'Give your final result, and end your run.',
  system: 'A program reads your result: give it to structured_output, which here replaces report_to_parent.',
  reminder: notice('reminder', 'Your result counts only if you give it to structured_output. Call that now.'),
  unfit: (problem: string): string => `That does not fit the schema: ${problem}. Call structured_output again.`,
  accepted: 'Accepted.',
};
