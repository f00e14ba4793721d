import { type Framed, frame, nest } from '../session/frame.ts';
import type { Report } from '../subtask/records.ts';
import { framingRules } from './chat.ts';

export const subtaskPrompts = {
  create:
    'Start a background subtask for long work. It sees only its task. Returns at once: end your turn, and a notice brings the result.',
  report: 'Give your final result to your parent, and end your run.',
  system: (name: string): string =>
    `You are ${JSON.stringify(name)}, a background subtask of Errand. Your task is the first message. No person reads your words: finish the task, then give the complete result to report_to_parent. ${framingRules}`,
  outstanding: (what: readonly string[]): string =>
    `You cannot report yet. Still outstanding: ${what.join(', ')}. End your reply; you will be woken.`,
  notice: ({ id, name, status, result, reason, tokens, toolCalls, durationMs }: Report): Framed =>
    nest(
      'notice',
      { type: 'subtask', id, name, status, reason, tokens, toolCalls, seconds: Math.round(durationMs / 1000) },
      [result !== undefined && frame('result', {}, result)],
    ),
};
