// Checks what a plugin's hooks return. JavaScript has no compiler to do so, and a mistake would fail someone's turn.
import * as z from 'zod';
import type { Feature } from '../../feature.ts';

type Check = (answer: unknown) => unknown;
type Parts =
  | 'name'
  | 'schema'
  | 'settings'
  | 'commands'
  | 'adapters'
  | 'tools'
  | 'handlers'
  | 'start'
  | 'failsClosed'
  | 'isPlugin';

const query = z.object({ strings: z.array(z.string()), params: z.array(z.unknown()) });
const change = z.union([query, z.object({ topic: z.string() })]);
const event = z
  .looseObject({ type: z.string() })
  .refine(({ type, text }) => type !== 'note' || typeof text === 'string')
  .refine((given) => JSON.stringify(given));
const effects = z.array(z.union([change, event]));
const changes = z.array(change);
const reply = z.union([z.string(), z.object({ text: z.string() }), z.object({ en: z.string(), zh: z.string() })]);
const handled = z.object({ reply: reply.optional(), changes: changes.optional() });

const checking =
  (schema: z.ZodType, what: string): Check =>
  (answer) => {
    if (!schema.safeParse(answer).success) throw new Error(`It must return ${what}, or nothing.`);
    return answer;
  };

export const checkEffects = checking(effects, 'an array of effects');
const checkChanges = checking(changes, 'an array of changes');
const checkHandled = checking(handled, '{ reply, changes }');

/** The type makes a new hook an error here, so that none goes uncontained. */
export const hookAnswers: Record<Exclude<keyof Feature, Parts>, Check> = {
  stop: () => undefined,
  throttle: checkHandled,
  decline: checkHandled,
  heard: checkChanges,
  revised: checkChanges,
  keptMessages: checking(z.array(z.string()), 'an array of ids'),
  moved: checkChanges,
  membersChanged: checkChanges,
  tidy: checkChanges,
  deleting: checkChanges,
  clearing: checkEffects,
  taking: checkEffects,
  beforeModel: checkEffects,
  replied: checkEffects,
  turnEnded: checkEffects,
  inherit: checkEffects,
  prompt: checking(z.string(), 'text'),
  toolAccess: checking(z.enum(['hidden', 'withdrawn']), '"hidden" or "withdrawn"'),
  toolOutput: checking(z.object({ text: z.string(), effects: effects.optional() }), '{ text, effects }'),
};
