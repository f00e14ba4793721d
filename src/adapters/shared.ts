import type { Shared } from './adapter.ts';

/** One thing that a message shows, a line for each of these that has words. Gives none if none has. */
export function shared(kind: Shared['kind'], ...lines: unknown[]): Shared[] {
  const words = lines.flat(2).filter((line): line is string => typeof line === 'string' && line.trim() !== '');
  return words.length > 0 ? [{ kind, text: words.join('\n') }] : [];
}

export const coordinates = (latitude: unknown, longitude: unknown): string | undefined =>
  latitude === undefined ? undefined : `Latitude ${latitude}, longitude ${longitude}`;

const deepest = 20;

/** The texts under these names, at any depth and once each. It serves for layouts that come in too many kinds to list. */
export function wordsUnder(names: readonly string[], layout: unknown): string[] {
  const walk = (value: unknown, name: string, depth: number): string[] => {
    if (typeof value === 'string') return names.includes(name) ? [value] : [];
    if (!value || typeof value !== 'object' || depth > deepest) return [];
    return Object.entries(value).flatMap(([key, inner]) => walk(inner, Array.isArray(value) ? name : key, depth + 1));
  };
  return [...new Set(walk(layout, '', 0))];
}
