// Reads a request's JSON, and says what is wrong with it in words for people.
import type { Context } from 'hono';
import type * as z from 'zod';
import { UserError } from '../util/errors.ts';
import { parseJson } from '../util/json.ts';
import { oneLine } from '../util/strings.ts';
import { lines, type Text } from '../util/text.ts';

const texts = {
  notJson: { en: 'The body must be a JSON object.', zh: '请求体必须是 JSON 对象。' },
  unknown: (key: string): Text => ({ en: `Unrecognized key: "${key}".`, zh: `无法识别的字段：“${key}”。` }),
  empty: (field: string): Text => ({ en: `The ${field} cannot be empty.`, zh: '内容不能为空。' }),
  tooLong: (field: string, most: string): Text => ({
    en: `The ${field} is too long. It may have at most ${most} characters.`,
    zh: `内容太长，最多只能有 ${most} 个字符。`,
  }),
  tooMany: (field: string, most: string): Text => ({
    en: `There may be at most ${most} ${field}.`,
    zh: `“${field}”最多只能有 ${most} 项。`,
  }),
  notAmong: (field: string, values: string): Text => ({
    en: `The ${field} must be one of ${values}.`,
    zh: `“${field}”必须是以下之一：${values}。`,
  }),
  wrong: (field: string): Text => ({
    en: `"${field}" is missing or is not what docs/api.md describes.`,
    zh: `“${field}”缺失，或不符合 docs/api.md 的说明。`,
  }),
};

const mostProblems = 3;

function describe(issue: z.core.$ZodIssue): Text {
  const field = issue.path.join('.');
  if (issue.code === 'unrecognized_keys') return texts.unknown(oneLine(issue.keys.join('", "')));
  if (issue.code === 'invalid_value') return texts.notAmong(field, issue.values.join(', '));
  if (issue.code === 'too_small' && issue.origin !== 'number') return texts.empty(field);
  if (issue.code === 'too_big' && issue.origin !== 'number')
    return texts[issue.origin === 'string' ? 'tooLong' : 'tooMany'](field, issue.maximum.toLocaleString('en'));
  return field ? texts.wrong(field) : texts.notJson;
}

export async function bodyOf<Body>({ req }: Context, schema: z.ZodType<Body>): Promise<Body> {
  const parsed = schema.safeParse(parseJson((await req.text()).trim() || '{}'));
  if (!parsed.success) throw new UserError(lines(...parsed.error.issues.slice(0, mostProblems).map(describe)));
  return parsed.data;
}
