// What may be shown of a reply that is not finished.
import { maskFor, spellingsOf } from '../base/secrets.ts';
import { spoken } from '../gateway/replies.ts';
import { endingOf } from '../markdown/excerpt.ts';
import { silence } from '../prompts/chat.ts';

/** Fits in one message on every platform. */
const longestPreview = 1800;

/** How many characters at the end of `text` could be the beginning of `secret`. */
function overlap(text: string, secret: string): number {
  for (let length = Math.min(secret.length, text.length); length > 0; length--) {
    if (text.endsWith(secret.slice(0, length))) return length;
  }
  return 0;
}

/** Empty while the reply may yet turn out to be silence. */
export function previewOf(text: string, secrets: readonly string[]): string {
  if (silence.startsWith(text.replace(/^[\s*_`]+/, ''))) return '';
  const masked = maskFor(secrets)(text);
  const unsure = Math.max(0, ...spellingsOf(secrets).map((secret) => overlap(masked, secret)));
  return spoken(text) && endingOf(masked.slice(0, masked.length - unsure).trim(), longestPreview);
}
