// What the model is told about workflows, and what their agents are told about schemas.

import { shorten } from '../../util/strings.ts';
import { type Failure, limits } from './sandbox/protocol.ts';

const overLimit = {
  time: `The script ran for ${limits.passSeconds} s without waiting for an agent. Look for an endless loop.`,
  memory: `The script ran out of memory: it has ${limits.memoryMb} MB.`,
  agents: `The script called agent() more than ${limits.agents} times. Give each agent more of the work.`,
  notes: `The script flooded its log: it may have ${limits.notes} lines, phases and reported throws in all.`,
  message: `A prompt, log line or return value was over ${limits.message} characters.`,
  traffic: `The script's prompts and log lines came to over ${limits.traffic} characters.`,
};

export const workflowPrompts = {
  failure: (failure: Failure): string =>
    failure.kind === 'threw'
      ? `${failure.line ? `Line ${failure.line}: ` : ''}${shorten(failure.message, 1000)}`
      : overLimit[failure.kind],
};
