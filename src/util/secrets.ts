import { hash, randomBytes, timingSafeEqual } from 'node:crypto';
import { escapeRegExp } from './strings.ts';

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

/** A password such as `errand` or `123456`, which is also a part of innocent paths, ids and longer words. */
export const isOrdinary = (secret: string): boolean => /^(?:[a-z]{1,11}|\d{1,8})$/i.test(secret);

function patternOf(spelling: string): string {
  if (!isOrdinary(spelling)) return escapeRegExp(spelling);
  return String.raw`(?<![\w/\\.<-])${spelling}(?![\w/-]|[.:]\w)`;
}

/** Matches whatever is to be replaced with `secretMask`. An ordinary word matches where it stands alone. */
export function secretsPattern(secrets: readonly string[]): RegExp {
  // The mask matches itself, so that masking twice changes nothing even if the password is `secret`.
  return new RegExp([secretMask, ...spellingsOf(secrets).filter(Boolean)].map(patternOf).join('|'), 'g');
}

/** Returns a function that hides each of these secrets in a text. */
export function maskFor(secrets: readonly string[]): (text: string) => string {
  const anySecret = secretsPattern(secrets);
  return (text) => text.replace(anySecret, secretMask);
}

/** A mask that keeps up with secrets that are added later, such as the tokens of a sign-in. */
export function liveMask(source: { readonly secrets: readonly string[] }): (text: string) => string {
  let known = source.secrets;
  let mask = maskFor(known);
  return (text) => {
    if (known !== source.secrets) {
      known = source.secrets;
      mask = maskFor(known);
    }
    return mask(text);
  };
}

/** A secret that Errand gives to a person. Its form lets it be hidden without being known. */
export const issueSecret = (): string => `errand_secret_${randomBytes(24).toString('hex')}`;

/** For what a model reads, where a person may have quoted or pasted such a secret. */
export const maskIssued = (text: string): string => text.replace(/errand_secret_[\da-f]+/g, secretMask);

/** JSON with each text in it masked. Masking it afterwards would miss an escaped secret, and could break its form. */
export function maskedJson(value: unknown, mask: (text: string) => string): string {
  return JSON.stringify(value, (_, item) => (typeof item === 'string' ? mask(item) : item));
}

/** Takes the same time however much of a guess is right. */
export function isSecret(given: string | null | undefined, secret: string): boolean {
  return timingSafeEqual(hash('sha256', given ?? '', 'buffer'), hash('sha256', secret, 'buffer'));
}
