// The prompts of `errand setup`, and the loop that its steps share: ask, try the answer, and save it.

import * as prompts from '@clack/prompts';
import type { ConfigFile } from '../../config/config.ts';
import { type Check, type Finding, findingsOf } from '../../setup/finding.ts';
import { NewSecrets } from '../../setup/secrets.ts';
import type { Step } from '../../setup/steps.ts';
import { addressIn, cleaned, isSecretLike } from '../../setup/typed.ts';
import { UserError } from '../../util/errors.ts';
import { printable } from '../../util/printable.ts';
import { maskFor } from '../../util/secrets.ts';

function answered<Value>(answer: Value | symbol): Value {
  if (typeof answer === 'symbol') throw new UserError('Setup was stopped. The steps that you finished are saved.');
  return answer;
}

export async function choose<Value extends string>(
  message: string,
  choices: Partial<Record<Value, { label: string; hint?: string }>>,
  initialValue?: NoInfer<Value>,
): Promise<Value> {
  const options = Object.entries(choices).map(([value, shown]) => ({ value, ...(shown as object) }));
  return answered<string>(await prompts.select<string>({ message, options, initialValue })) as Value;
}

/** Picks from a long list, which typing narrows. */
export async function search(message: string, values: readonly string[]): Promise<string> {
  const options = values.map((value) => ({ value }));
  const validate = (picked: unknown): string | undefined => (picked ? undefined : 'Choose one from the list.');
  return answered<string>(await prompts.autocomplete<string>({ message, options, maxItems: 12, validate }));
}

export async function confirm(message: string, initialValue: boolean): Promise<boolean> {
  return answered<boolean>(await prompts.confirm({ message, initialValue }));
}

/** Enter alone gives `usual`. `validate` says what is wrong with an answer, if anything is. */
export async function askText(
  message: string,
  usual: string,
  validate: (text: string) => string | undefined,
): Promise<string> {
  const read = (typed?: string): string => cleaned(typed) || usual;
  return read(
    answered<string>(await prompts.text({ message, placeholder: usual, validate: (typed) => validate(read(typed)) })),
  );
}

export async function askAddress(message: string, usual: string): Promise<string> {
  const typed = await askText(message, usual, (each) => (addressIn(each) ? undefined : `Write it like ${usual}`));
  return addressIn(typed) ?? usual;
}

/** Never shown. It may be left empty only if `whenEmpty` says what that does. */
export async function askSecret(message: string, whenEmpty?: string): Promise<string> {
  const validate = (typed?: string): string | undefined => {
    if (!cleaned(typed)) return whenEmpty ? undefined : 'Paste it here. Ctrl-C stops.';
    return isSecretLike(cleaned(typed))
      ? undefined
      : 'That has a space or an unusual character. Paste only the secret.';
  };
  const question = whenEmpty ? `${message} (Enter ${whenEmpty})` : message;
  return cleaned(answered<string>(await prompts.password({ message: question, validate, clearOnError: true })));
}

function showFinding({ verdict, text }: Finding): void {
  const { success, warn, error } = prompts.log;
  ({ ok: success, warning: warn, failure: error })[verdict](printable(text));
}

/** Shows what a check finds, and gives whether it passed. */
export async function passes(check: Check, secrets: readonly string[]): Promise<boolean> {
  const spinner = prompts.spinner({ withGuide: false });
  spinner.start('Trying it');
  const findings = await findingsOf(check);
  spinner.clear();
  const mask = maskFor(secrets.filter(Boolean));
  for (const { verdict, text } of findings) showFinding({ verdict, text: mask(text) });
  return findings.every(({ verdict }) => verdict !== 'failure');
}

/** Asks until an answer works, is saved anyway, or is given up. `ask` gives nothing to skip the step. */
export async function askUntilItWorks(
  config: ConfigFile,
  ask: (secrets: NewSecrets) => Promise<Step | undefined>,
): Promise<void> {
  // A variable that this shell sets would win over `.env`, so another secret gets another name.
  const secrets = new NewSecrets(process.env);
  const step = await ask(secrets);
  if (!step) return;
  const save = async (): Promise<void> => void (await config.save({ set: step.set, env: secrets.env }));
  if (await passes(step.check, [...secrets.values, ...config.secrets])) return save();
  const next = await choose('That did not work. What now?', {
    again: { label: 'Answer again' },
    save: { label: 'Save it anyway', hint: '"errand doctor" tries it later' },
    skip: { label: 'Skip this step' },
  });
  if (next === 'again') await askUntilItWorks(config, ask);
  if (next === 'save') await save();
}
