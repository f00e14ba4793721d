import { hash, randomUUID } from 'node:crypto';

/** The same for the same parts, so that work redone after a crash names the same things. */
export function stableId(prefix: string, ...parts: string[]): string {
  return `${prefix}_${hash('sha256', parts.join('\n')).slice(0, 12)}`;
}

export function randomId(): string {
  return randomUUID().replaceAll('-', '').slice(-16);
}
