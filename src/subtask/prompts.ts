// What a subtask is told about itself.

import { framingRules } from '../gateway/prompts.ts';
import { type Framed, frame, nest, plain } from '../session/frame.ts';
import type { Scope } from '../session/scope.ts';
import { timezone } from '../session/settings.ts';
import { localTime } from '../util/time.ts';

const howToAnswer =
  'Your parent, another model, sees only your result and no person reads your words. When you are done, give the complete result to report_to_parent; say what you could not do. ' +
  'If you start subtasks or jobs, end your reply and a notice will wake you. Your last answer replaces earlier ones, so make it cover every request. ' +
  'Others may be using the same files: change only what your task needs.';

export const subtaskPrompts = {
  system: (name: string, agentPrompt = ''): string =>
    [
      `You are a background subtask of Errand. Your task is the first <message> from your parent; later ones follow it up. ${howToAnswer} ${framingRules}`,
      agentPrompt,
      `Your name is ${JSON.stringify(name)}.`,
    ]
      .filter(Boolean)
      .join('\n\n'),
  forked: (name: string): Framed =>
    frame(
      'notice',
      { type: 'fork' },
      `From here on you are ${JSON.stringify(name)}, a background fork of the conversation above. Do only the task that follows, yourself, and answer nobody else. ${howToAnswer} If that tool is not listed, your final reply is the result.`,
    ),
  fromParent: (text: string, { now, settings }: Pick<Scope, 'now' | 'settings'>): Framed =>
    frame('message', { time: localTime(now, settings.get(timezone)), from: 'parent' }, text),
  taskAgain: (task: string): Framed =>
    nest('notice', { type: 'task' }, [plain('Your task was given in these words:'), frame('quote', {}, task)]),

  outstanding: (what: readonly string[]): string =>
    `You cannot report yet. Still outstanding: ${what.join(', ')}. End your reply; you will be woken.`,
};
