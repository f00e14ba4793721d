export const secretMask = '[secret hidden]';

// Placeholders such as "none" or "ollama" stand in for keys, and masking them would garble ordinary text.
const shortestSecret = 8;

/** Returns a function that hides each of these secrets in a text. */
export function maskFor(secrets: readonly string[]): (text: string) => string {
  const spellings = secrets
    .filter((secret) => secret.length >= shortestSecret)
    .flatMap((secret) => [secret, JSON.stringify(secret).slice(1, -1), encodeURIComponent(secret)]);
  const longestFirst = [...new Set(spellings)].sort((a, b) => b.length - a.length);
  return (text) => longestFirst.reduce((masked, secret) => masked.replaceAll(secret, secretMask), text);
}
