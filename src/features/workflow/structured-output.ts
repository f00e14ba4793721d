// An agent that was given a schema answers through `structured_output`, in place of `report_to_parent`.

import * as z from 'zod';
import type { Core } from '../../core.ts';
import type { ModelReply } from '../../model/model.ts';
import { notice } from '../../session/frame.ts';
import { ownNote, variable } from '../../session/history.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import type { SessionEvent } from '../../session/state.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { subtaskPrompts } from '../../subtask/prompts.ts';
import { outstanding } from '../../subtask/runs.ts';
import { UserError } from '../../util/errors.ts';
import { demandSchema, parseSchema, problemWith } from './schema.ts';

export const structurePrompt =
  'A program reads your result: give it to structured_output, which here replaces report_to_parent.';

const reminder = notice('reminder', 'Your result counts only if you give it to structured_output. Call that now.');

const mostReminders = 2;

const demanded = variable<string>('workflow.schema');
const reminders = variable<number>('workflow.reminders');

export const hasSchema = ({ state }: Scope): boolean => demanded.get(state) !== undefined;

/** The event that holds a new subtask to a schema. Throws a `UserError` if it is not one. */
export async function demandStructure(schema: string): Promise<SessionEvent> {
  await demandSchema(schema);
  return demanded.set(schema);
}

/** The JSON in a last word, if it fits. A model that writes it out, fenced or not, has answered just as well. */
export async function readAnswer(schema: string, text: string): Promise<string | undefined> {
  const json = text.trim().replace(/^```(?:json)?|```$/gi, '');
  return (await problemWith(schema, json)) ? undefined : json.trim();
}

export function structuredOutput(core: Core): Tool<Record<string, unknown>> {
  const schemaOf = ({ state }: Scope): string => demanded.get(state) ?? '{}';
  return tool({
    name: 'structured_output',
    description: 'Give your final result, and end your run.',
    input: z.record(z.string(), z.unknown()),
    parameters: (scope) => parseSchema(schemaOf(scope)),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    runsLast: true,
    offered: hasSchema,
    async run(input, scope) {
      const open = await outstanding(core, scope);
      if (open.length > 0) throw new UserError(subtaskPrompts.outstanding(open));
      const schema = schemaOf(scope);
      // Null arguments are dropped before a tool sees them, and here a schema may require one.
      const nulls = (parseSchema(schema).required ?? []).filter((key) => wasNull(scope.call.made.arguments, key));
      const answer = { ...input, ...Object.fromEntries(nulls.map((key) => [key, null])) };
      const text = JSON.stringify(answer);
      const problem = await problemWith(schema, text);
      if (problem) throw new UserError(`That does not fit the schema: ${problem}. Call structured_output again.`);
      return { result: 'Accepted.', effects: [{ type: 'ending', ending: { outcome: 'done', text } }] };
    },
  });
}

const wasNull = (json: string, key: string): boolean => JSON.parse(json.trim() || '{}')?.[key] === null;

/** Keeps the turn going when it was about to end in prose. */
export async function remindOfStructure(core: Core, scope: Scope, { message }: ModelReply): Promise<Effect[]> {
  const schema = demanded.get(scope.state);
  const sent = reminders.get(scope.state) ?? 0;
  if (!schema || message.calls.length > 0 || sent >= mostReminders) return [];
  if ((await readAnswer(schema, message.text)) || (await outstanding(core, scope)).length > 0) return [];
  return [{ type: 'continued' }, ownNote(reminder), reminders.set(sent + 1)];
}
