// What may be shown of a reply that is not finished.
import { beforeAnySecret, holdsStartOfSecret, maskDisguised, overlap } from '../base/disguises.ts';
import { spellingsOf } from '../base/secrets.ts';
import { spoken } from '../gateway/replies.ts';
import { endingOf } from '../markdown/excerpt.ts';
import { maskStyled } from '../markdown/masking.ts';
import { toStyled } from '../markdown/styled.ts';
import { silence } from '../prompts/chat.ts';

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
