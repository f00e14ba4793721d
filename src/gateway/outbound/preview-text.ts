// What may be shown of a reply that is not finished.

import { endingOf } from '../../adapters/markdown/excerpt.ts';
import { maskStyled } from '../../adapters/markdown/masking.ts';
import { toStyled } from '../../adapters/markdown/render.ts';
import { beforeAnySecret, holdsStartOfSecret, maskDisguised, overlap } from '../../util/disguises.ts';
import { spellingsOf } from '../../util/secrets.ts';
import { silence } from '../prompts.ts';
import { spoken } from './replies.ts';

/** Fits in one message on every platform. */
const longestPreview = 1800;

/** Empty while the reply may yet turn out to be silence. */
export function previewOf(text: string, secrets: readonly string[]): string {
  if (silence.startsWith(text.replace(/^[\s*_`]+/, ''))) return '';
  const masked = maskDisguised(text, secrets);
  const unsure = Math.max(0, ...spellingsOf(secrets).map((secret) => overlap(masked, secret)));
  const sure = Math.min(masked.length - unsure, beforeAnySecret(masked, secrets).length);
  return spoken(text) && endingOf(masked.slice(0, sure).trim(), longestPreview);
}

/** Rendering can join the parts of a secret, such as the words of two links. */
export async function rendersSecret(markdown: string, secrets: readonly string[]): Promise<boolean> {
  const styled = await toStyled({ text: markdown, markdown: true });
  return maskStyled(styled, secrets) !== styled || holdsStartOfSecret(styled.text, secrets);
}
