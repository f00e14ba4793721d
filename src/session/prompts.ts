// What the model is told about its own tool calls.
import type { ToolSpec } from '../model/model.ts';
import { type Framed, frame, nest } from './frame.ts';

interface Call {
  id: string;
  name: string;
}

export const callPrompts = {
  unknownTool: (name: string, meant: string | undefined): string =>
    `There is no tool "${name}" here.${meant ? ` Did you mean "${meant}"?` : ''} Use the tools that you have, or look for it with more_tools. The owner chooses them with /session.set tools.`,
  notJson: (problem: string): string => `The arguments are not valid JSON (${problem}). Send the call again.`,
  badInput: (problem: string, spec: ToolSpec): string =>
    `The arguments do not fit:\n${problem}\n${spec.name} takes ${JSON.stringify(spec.parameters)}`,
  tooMany: (most: number): string => `Not run: a reply can make ${most} calls. Make the rest in your next one.`,
  repeated: 'Not run: you have already made this very call, and once is enough. Go on, or give your answer.',
  holdsSecret: 'Refused: the arguments hold one of the configured secrets, which no tool may be given. Leave it out.',
  pending: ({ id }: Call): string =>
    `Still pending, as call ${id}. Its outcome will arrive in a notice. Do not make the call again; go on with the new message.`,
  images: ({ name }: { name: string }): Framed =>
    frame('notice', { type: 'images' }, `These came with the result of ${name}.`),
  outcome: ({ id, name }: Call, text: string): Framed =>
    nest('notice', { type: 'outcome', call: id, tool: name }, [frame('result', {}, text)]),
  unknownOutcome:
    'This call was interrupted, so its outcome is unknown: it may have run in full, in part or not at all. Check before you repeat it.',
  stoppedMidway: 'Stopped before it finished.',
  notRun: 'Not run: the turn ended first.',
  inOriginal: 'This call belongs to the conversation that you were forked from.',
};
