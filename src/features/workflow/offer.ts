// Workflows spend many tokens, so the model hears of them only when a person asks, and by a note at the end.

import type { Setting } from '../../config/settings/setting.ts';
import { toggle } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { type Framed, notice } from '../../session/frame.ts';
import { noteIfNew, ownNote, variable } from '../../session/history.ts';
import type { Input } from '../../session/inbox.ts';
import { noOrigin } from '../../session/origin.ts';
import { isFrame, partsIn } from '../../session/parts.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { oneLine } from '../../util/strings.ts';
import { limits } from './sandbox/protocol.ts';
import { type SavedWorkflow, savedWorkflows } from './saved.ts';

export const always: Setting<boolean> = {
  key: 'workflow.always',
  type: toggle,
  default: false,
  appliesTo: 'chats',
  help: {
    en: 'Offer workflows on every message, without the word "ultracode"',
    zh: '每条消息都可使用工作流，无需写 “ultracode”',
  },
};

const guideText = `run_workflow runs a script that directs many subtasks ("agents") in the background. Call it by name or through more_tools, with one of script, scriptPath (in the workspace) or name (saved), and optionally args (any JSON) and resumeFromRunId (reuses that run's results for unchanged calls; alone, it reruns its script). It returns an id at once: end your turn, and a notice brings the result.
A script is JavaScript, with no modules, files, network, clock or randomness:
export const meta = { name: 'audit', description: 'Audit files', phases: ['Read', 'Sum up'] };
phase('Read');
const found = await parallel(args.files.map((file) => () => agent(\`List the bugs in \${file}\`, { label: file })));
phase('Sum up');
return agent(\`Merge these lists: \${JSON.stringify(found.filter(Boolean))}\`);
- agent(prompt, {model, effort, agentType, schema, isolation: 'worktree', label, phase}): the agent's text, or an object if schema (JSON Schema, type object) is given; null if it failed. An agent sees only its prompt. At most ${limits.agents} a run.
- parallel(functions): all results, in order. pipeline(items, ...stages): each item goes through the stages without waiting for the others; a stage gets (previous, item, index). In both, a throw makes that entry null.
- phase(title), log(text): progress for people.`;

const mostListed = 30;

const offerWithdrawn = notice(
  'workflow-offer',
  'Workflows are off again: use run_workflow only when a notice offers it.',
);

const standingOffer = notice(
  'workflow-offer',
  'Workflows are on: use run_workflow for any task that gains from several agents.',
);

const offerForThisTurn = notice(
  'workflow-offer',
  'The next message asks for a workflow: use run_workflow for it, in this turn only.',
);

function guideNote(saved: readonly SavedWorkflow[]): Framed {
  const lines = saved
    .slice(0, mostListed)
    .map(({ name, description }) => `- ${oneLine(name)}: ${oneLine(description, 200)}`);
  return notice('workflow-guide', [guideText, 'Saved:', ...lines].join('\n'));
}

const remindEvery = 10;
const keyword = /\bultracode\b/i;

/** Since the standing offer was made. Absent when there is none. */
const promptsSeen = variable<number>('workflow.prompts');

/** In the sender's own words: not in her name, a quote, an attachment or a forward. */
function asksForWorkflow({ text }: Input): boolean {
  if (!keyword.test(text)) return false;
  return partsIn(text)
    .filter(isFrame)
    .filter(({ tag, attributes }) => tag === 'message' && !attributes.forwarded)
    .some(({ parts }) => parts.some((part) => typeof part === 'string' && keyword.test(part)));
}

export function mayOffer({ settings, state }: Scope, inputs: readonly Input[]): boolean {
  if (!inputs.some(({ source }) => source === 'message')) return false;
  return settings.get(always) || promptsSeen.get(state) !== undefined || inputs.some(asksForWorkflow);
}

export async function offer(core: Core, scope: Scope, inputs: readonly Input[]): Promise<Effect[]> {
  const { settings, state } = scope;
  const messages = inputs.filter(({ source }) => source === 'message');
  const seen = promptsSeen.get(state);
  const guide = async (): Promise<Effect[]> =>
    noteIfNew(state, 'workflow.guide', guideNote(await savedWorkflows(core, scope)), noOrigin);

  if (settings.get(always)) {
    const due = seen === undefined || seen >= remindEvery || !state.shown['workflow.guide'];
    if (!due) return [promptsSeen.set(seen + messages.length)];
    return [...(await guide()), ownNote(standingOffer), promptsSeen.set(messages.length)];
  }
  const withdrawal: Effect[] = seen === undefined ? [] : [ownNote(offerWithdrawn), promptsSeen.set(undefined)];
  if (!messages.some(asksForWorkflow)) return withdrawal;
  return [...withdrawal, ...(await guide()), ownNote(offerForThisTurn)];
}
