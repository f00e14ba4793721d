export type KeyPath = readonly (string | number)[];

/** Something wrong at one key. It never quotes the value, which may be a secret. */
export interface Problem {
  key: KeyPath;
  text: string;
}

export function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function spellKey(key: KeyPath): string {
  return key.map((part, index) => (typeof part === 'number' ? `[${part}]` : index ? `.${part}` : part)).join('');
}
