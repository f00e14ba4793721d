import type { ConfigFile } from '../config/config.ts';
import type { Models } from './model.ts';

export const opus = 'claude-opus-5-5';
const presets = new Map([
  ['haiku', 'claude-haiku-5-5'],
  ['sonnet', 'claude-sonnet-5-5'],
  ['opus', opus],
  ['fable', 'claude-fable-5-2'],
]);

/** What a short name stands for, or else the name itself. Anthropic's own model ids need no provider either. */
export function unalias({ config, models }: { config: ConfigFile; models: Models }, name: string): string {
  const short = name.toLowerCase();
  const mapped = Object.entries(config.values.modelAliases).find(([alias]) => alias.toLowerCase() === short);
  if (mapped) return mapped[1];
  const anthropic = Object.keys(models.providers).find((id) => models.providers[id]?.type === 'anthropic');
  const modelId = presets.get(short) ?? (/^claude-[^/]+$/.test(short) ? short : undefined);
  return anthropic && modelId ? `${anthropic}/${modelId}` : name;
}
