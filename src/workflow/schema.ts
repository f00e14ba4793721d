// Checks an agent's answer against a script's JSON Schema.
import { runInNewContext } from 'node:vm';
import { LRUCache } from 'lru-cache';
import { messageOf, UserError } from '../base/errors.ts';
import type { Json } from '../base/json.ts';
import { workflowPrompts as prompts } from '../prompts/workflows.ts';

const longestSchema = 20_000;
const longestCheckMs = 1000;
const mostProblems = 10;

/** Says what is wrong with a value, if anything. */
type Check = (value: unknown) => string | undefined;

const checks = new LRUCache<string, Check>({ max: 32 });

/** Its `$schema` is left out, because scripts name any draft and providers refuse the keyword. */
export function parseSchema(json: string): { required?: string[] } & Record<string, Json> {
  const { $schema: _draft, $async: _async, ...schema } = JSON.parse(json);
  return schema;
}

/** Throws a `UserError` if it is not a JSON Schema. */
export async function checkFor(json: string): Promise<Check> {
  if (json.length > longestSchema) throw new UserError(prompts.badSchema(`it is over ${longestSchema} characters`));
  const check = checks.get(json) ?? (await compile(json));
  checks.set(json, check);
  return check;
}

async function compile(json: string): Promise<Check> {
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const ajv = new Ajv2020({ strict: false, allErrors: true, validateFormats: false, logger: false });
  try {
    const validate = ajv.compile(parseSchema(json));
    return (value) => {
      try {
        // Only a time limit keeps a pattern that backtracks from stalling every chat.
        if (runInNewContext('validate(value)', { validate, value }, { timeout: longestCheckMs })) return undefined;
      } catch (error) {
        return messageOf(error);
      }
      return ajv.errorsText(validate.errors?.slice(0, mostProblems), { dataVar: 'answer' });
    };
  } catch (error) {
    throw new UserError(prompts.badSchema(messageOf(error)));
  }
}
