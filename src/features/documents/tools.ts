// What the tools that read files have in common.
import * as z from 'zod';
import type { Core } from '../../core.ts';
import type { CallScope, Outcome } from '../../session/tool.ts';
import type { Document } from './read.ts';
import { show } from './show.ts';

/** The inputs that pick a part of a file. */
export const partOfFile = { entry: z.string().max(2000).optional(), page: z.coerce.number().int().min(1).optional() };

const pictureFollows = '[The picture follows.]';

/** A tool's outcome that shows a document. `present` makes the result from its text. */
export async function showInResult(
  core: Core,
  scope: CallScope,
  document: Document,
  present: (text: string) => string,
): Promise<Extract<Outcome, { result: unknown }>> {
  const { text, images, changes } = await show(core, scope, document, { actor: scope.actor });
  return { result: present(text || (images.length > 0 ? pictureFollows : '')), images, effects: changes };
}
