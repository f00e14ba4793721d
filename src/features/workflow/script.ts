// The form of a script: a `meta` export, and then the body of an async function.

import type { Clock } from '../../util/clock.ts';
import { UserError } from '../../util/errors.ts';
import { shorten } from '../../util/strings.ts';
import { type Failure, limits } from './sandbox/protocol.ts';
import { Sandbox } from './sandbox/sandbox.ts';

const overLimit = {
  time: `The script ran for ${limits.passSeconds} s without waiting for an agent. Look for an endless loop.`,
  memory: `The script ran out of memory: it has ${limits.memoryMb} MB.`,
  agents: `The script called agent() more than ${limits.agents} times. Give each agent more of the work.`,
  notes: `The script flooded its log: it may have ${limits.notes} lines, phases and reported throws in all.`,
  message: `A prompt, log line or return value was over ${limits.message} characters.`,
  traffic: `The script's prompts and log lines came to over ${limits.traffic} characters.`,
};

export function explainFailure(failure: Failure): string {
  if (failure.kind !== 'threw') return overLimit[failure.kind];
  return `${failure.line ? `Line ${failure.line}: ` : ''}${shorten(failure.message, 1000)}`;
}

export const longestScript = 200_000;

const opening = /^((?:\s|\/\/.*[\r\n]|\/\*(?:[^*]|\*(?!\/))*\*\/)*)export(\s+const\s+meta\s*=)/;

export const isWorkflow = (script: string): boolean => opening.test(script);

/** Hands `meta` to the sandbox where it was exported. Every line keeps its number. */
export const bodyOf = (script: string): string => script.replace(opening, '$1$2 this.meta =');

/** Read from the text, because no script may run before it is approved. */
export function descriptionOf(script: string): string {
  return /\bdescription["']?\s*:\s*(["'`])((?:\\.|(?!\1)[^\\])*)\1/.exec(script)?.[2] ?? '';
}

/** Throws a `UserError` for a script that could not start, so that nobody is asked to approve it. */
export async function checkScript(clock: Clock, script: string, signal: AbortSignal): Promise<void> {
  if (script.length > longestScript)
    throw new UserError(`The script is over ${longestScript} characters. Let its agents read long data from files.`);
  if (!isWorkflow(script))
    throw new UserError("A script must begin: export const meta = { name: '...', description: '...', phases: [...] };");
  const sandbox = new Sandbox(clock);
  try {
    const [event] = await sandbox.pass({ do: 'compile', body: bodyOf(script) }, signal);
    if (event?.type === 'failed') throw new UserError(explainFailure(event.failure));
  } finally {
    sandbox.close();
  }
}
