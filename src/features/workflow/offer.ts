// Workflows spend many tokens, so the model hears of them only when a person asks, and by a note at the end.
import type { Core } from '../../core.ts';
import { noteIfNew, variable } from '../../session/history.ts';
import type { Input } from '../../session/inbox.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { offerPrompts as prompts } from './prompts.ts';
import { savedWorkflows } from './saved.ts';
import { always } from './settings.ts';

const remindEvery = 10;
const keyword = /\bultracode\b/i;

/** Since the standing offer was made. Absent when there is none. */
const promptsSeen = variable<number>('workflow.prompts');

/** In the sender's own words: not in her name, a quote, an attachment or a forward. */
function asksForWorkflow({ text }: Input): boolean {
  if (!keyword.test(text)) return false;
  const [, attributes = '', words = ''] = /<message\b([^>]*)>(.*)<\/message>/s.exec(text) ?? [];
  const own = words.replace(/<(quote|attachment|context)\b.*?<\/\1>/gs, ' ');
  return !attributes.includes(' forwarded="') && keyword.test(own);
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
    noteIfNew(state, 'workflow.guide', prompts.guide(await savedWorkflows(core.config, scope)));

  if (settings.get(always)) {
    const due = seen === undefined || seen >= remindEvery || !state.shown['workflow.guide'];
    if (!due) return [promptsSeen.set(seen + messages.length)];
    return [...(await guide()), { type: 'note', text: prompts.standing }, promptsSeen.set(messages.length)];
  }
  const withdrawal: Effect[] =
    seen === undefined ? [] : [{ type: 'note', text: prompts.withdrawn }, promptsSeen.set(undefined)];
  if (!messages.some(asksForWorkflow)) return withdrawal;
  return [...withdrawal, ...(await guide()), { type: 'note', text: prompts.thisTurn }];
}
