import { hash, timingSafeEqual } from 'node:crypto';

export const secretMask = '[secret hidden]';

/** Each way in which one of these secrets may be written, longest first. */
export function spellingsOf(secrets: readonly string[]): string[] {
  const spellings = secrets.flatMap((secret) => [
    secret,
    JSON.stringify(secret).slice(1, -1),
    encodeURIComponent(secret),
  ]);
  return [...new Set(spellings)].sort((a, b) => b.length - a.length);
}

/** Returns a function that hides each of these secrets in a text. */
export function maskFor(secrets: readonly string[]): (text: string) => string {
  const spellings = spellingsOf(secrets);
  return (text) => spellings.reduce((masked, secret) => masked.replaceAll(secret, secretMask), text);
}

/** Takes the same time however much of a guess is right. */
export function isSecret(given: string | null | undefined, secret: string): boolean {
  return timingSafeEqual(hash('sha256', given ?? '', 'buffer'), hash('sha256', secret, 'buffer'));
}
