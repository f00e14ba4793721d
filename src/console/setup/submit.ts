// Takes a filled form through its checks and its trial, and saves it whole or not at all.

import { ConfigError, spellKey } from '../../config/document.ts';
import { secretsInVariables } from '../../config/secrets.ts';
import type { Core } from '../../core.ts';
import { type Finding, findingsOf } from '../../setup/finding.ts';
import { NewSecrets, variablesAround } from '../../setup/secrets.ts';
import { cleaned, isSecretLike } from '../../setup/typed.ts';
import { maskDisguised } from '../../util/disguises.ts';
import { UserError } from '../../util/errors.ts';
import { inBoth, type Text } from '../../util/text.ts';
import { FieldError, type Item, type Values } from './item.ts';
import type { Field, Submitted } from './shapes.ts';

const texts = {
  saved: { en: 'Saved, and in force.', zh: '已保存并生效。' },
  removed: { en: 'Removed.', zh: '已移除。' },
  notSaved: { en: 'Nothing was saved.', zh: '没有保存任何内容。' },
  needed: { en: 'Fill this in.', zh: '请填写此项。' },
  notAChoice: { en: 'Choose one from the list.', zh: '请从列表中选择。' },
  notASecret: {
    en: 'That has a space or an unusual character. Paste only the secret.',
    zh: '其中有空格或特殊字符。请只粘贴密钥本身。',
  },
  fixed: { en: 'This can only be changed in its file.', zh: '这一项只能在它的文件中修改。' },
  failed: (cause: string): Text => ({ en: cause, zh: `测试未通过：${cause}` }),
  invalid: (cause: string): Text => ({ en: cause, zh: `内容有误：${cause}` }),
};

function read({ config }: Core, field: Field, typed: string | undefined): string | undefined {
  // A value that was shown with a secret masked in it, and comes back like that, has not been changed.
  if (typed === undefined || (field.value && typed === maskDisguised(field.value, config.secrets))) return field.value;
  return (field.kind === 'lines' ? typed.trim() : cleaned(typed)) || undefined;
}

function faultOf({ kind, choices, optional }: Field, value: string | undefined): Text | undefined {
  if (!value) return optional ? undefined : texts.needed;
  if (kind === 'secret' && !isSecretLike(value)) return texts.notASecret;
  return choices && !choices.some(([choice]) => choice === value) ? texts.notAChoice : undefined;
}

/** A service says what is wrong in its own words, which are the only clue to the field that is at fault. */
function fieldBlamed(fields: readonly Field[], cause: string): string {
  const clues: [RegExp, (field: Field) => boolean][] = [
    [/\b(key|token|secret)\b/i, ({ kind }) => kind === 'secret'],
    [/reach|connect|address|baseUrl|ENOTFOUND/i, ({ key }) => /^(baseUrl|apiRoot|endpoint)$/.test(key)],
    [/model/i, ({ key }) => key === 'model'],
  ];
  const [blamed] = clues.flatMap(([clue, fits]) => (clue.test(cause) ? fields.filter(fits) : []));
  return (blamed ?? mainField(fields))?.key ?? '';
}

const mainField = (fields: readonly Field[]): Field | undefined => fields.find(({ kind }) => kind) ?? fields[0];

const refusal = (problems: Record<string, Text>): Submitted => ({ reply: texts.notSaved, refused: true, problems });

function refusalFor(fields: readonly Field[], error: UserError): Submitted {
  const text = typeof error.text === 'string' ? texts.invalid(error.text) : error.text;
  const main = mainField(fields)?.key ?? '';
  if (error instanceof FieldError) {
    const { field, suggestions } = error;
    return { ...refusal({ [field]: text }), suggestions: suggestions && { [field]: suggestions } };
  }
  if (!(error instanceof ConfigError)) return refusal({ [main]: text });
  const located = error.problems.map(({ key, text: cause }) => {
    const field = fields.find((each) => key.includes(each.key))?.key ?? main;
    return [field, texts.invalid(`${spellKey(key)}: ${cause}`)];
  });
  return refusal(Object.fromEntries(located.reverse()));
}

async function carryOut(
  core: Core,
  item: Item,
  values: Values,
  secrets: NewSecrets,
  anyway: boolean,
): Promise<Submitted> {
  const { check, set = [], write } = await item.plan(values, secrets);
  if (set.length > 0) await core.config.preview({ set, env: secrets.env });
  const findings: Finding[] = check && !anyway ? await findingsOf(check) : [];
  const causes = findings.flatMap(({ verdict, text }) => (verdict === 'failure' ? text : [])).join('\n');
  if (causes) return { ...refusal({ [fieldBlamed(item.fields, causes)]: texts.failed(causes) }), maySaveAnyway: true };
  if (set.length > 0) await core.config.save({ set, env: secrets.env });
  return { reply: texts.saved, findings: [...findings, ...((await write?.()) ?? [])] };
}

/** The secrets that it also gives may be in no config yet, so the answer has to be masked with them too. */
export async function submit(
  core: Core,
  item: Item,
  typed: Values,
  anyway: boolean,
): Promise<{ answer: Submitted; secrets: string[] }> {
  const { fields } = item;
  if (fields.length === 0) throw new UserError(texts.fixed);
  const values = Object.fromEntries(fields.map((field) => [field.key, read(core, field, typed[field.key])]));
  const faults = fields.flatMap((field) => {
    const fault = faultOf(field, values[field.key]);
    return fault ? [[field.key, inBoth(fault)]] : [];
  });
  if (faults.length > 0) return { answer: refusal(Object.fromEntries(faults)), secrets: [] };

  const { others } = await variablesAround(core.config, item.key ?? []);
  // No secret equals this filler, so a variable that the rest of the config needs is never written.
  const secrets = new NewSecrets({ ...process.env, ...Object.fromEntries(others.map((name) => [name, '\0'])) });
  const answer = await carryOut(core, item, values, secrets, anyway).catch((error) => {
    if (error instanceof UserError) return refusalFor(fields, error);
    throw error;
  });
  const typedSecrets = fields.flatMap(({ key, kind }) => (kind === 'secret' && values[key]) || []);
  return { answer, secrets: [...typedSecrets, ...secrets.values, ...secretsInVariables(secrets.env)] };
}

/** Its secrets go with it. */
export async function remove(core: Core, item: Item): Promise<Submitted> {
  if (!item.remove) throw new UserError(texts.fixed);
  const { set = [], write } = await item.remove();
  const { own } = await variablesAround(core.config, item.key ?? []);
  if (set.length > 0) await core.config.save({ set, env: Object.fromEntries(own.map((name) => [name, undefined])) });
  await write?.();
  return { reply: texts.removed };
}
