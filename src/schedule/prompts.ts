// What the model is told when a schedule fires.

import { framingRules, silence } from '../gateway/prompts.ts';
import { type Framed, frame, nest, notice, plain } from '../session/frame.ts';
import type { Input } from '../session/inbox.ts';
import { oneLine, shorten } from '../util/strings.ts';
import { localTime } from '../util/time.ts';
import { actorOf, type Schedule, scheduleOrigin } from './records.ts';

/** The `data` of an input whose source is `schedule`. */
export type FiredData = { id: string; paced: boolean };

const longestLastResult = 8000;

export const firedNotice = notice(
  'schedule',
  'A <message> with a fired attribute is a stored prompt whose time has come; nobody has just written it. ' +
    'Do what it says now, once. It is already scheduled, so set no job or reminder for it: cron_create and remind are refused in such a turn.',
);

export const runPrompt =
  'You are Errand, an assistant, doing one run of a standing job. Errand posts your final reply in a chat, and nothing else that you write. ' +
  "Make it the result itself: brief, in the prompt's language, in Markdown, without these tags. " +
  `If there is nothing worth posting, reply just ${silence}. ${framingRules}`;

export function firedInput(schedule: Schedule, now: number, missedAt?: number): Input {
  const { id, person, zone, rule, text: prompt } = schedule;
  const late = missedAt && `was due ${localTime(missedAt, zone)}`;
  const data: FiredData = { id, paced: rule.type === 'paced' };
  return {
    type: 'input',
    source: 'schedule',
    text: frame('message', { fired: id, set_by: oneLine(person.name), time: localTime(now, zone), late }, prompt),
    origin: scheduleOrigin(schedule),
    actor: actorOf(schedule),
    joins: 'none',
    urgent: true,
    data,
  };
}

export const lastResultNotice = (text: string, time: string): Framed =>
  nest('notice', { type: 'last_result', time }, [
    plain('This job last posted this.'),
    frame('result', {}, shorten(text, longestLastResult)),
  ]);

export const changeNotice = (source: string, change: string): Framed =>
  nest('notice', { type: 'watch' }, [
    plain(
      'The watched source has changed. These are its new entries, or its lines that were removed (-) and added (+).',
    ),
    frame('result', { from: source }, change),
  ]);

export const requestNotice = (event: string | undefined, body: string): Framed =>
  nest('notice', { type: 'hook' }, [
    plain('The webhook got a request with this body.'),
    frame('result', { event }, body),
  ]);
