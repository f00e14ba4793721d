// `${NAME}` and `${NAME:-default}` in values. `$${` stands for a literal `${`.
import type { Json } from '../util/json.ts';
import { nearest } from '../util/nearest.ts';
import { isSection, type KeyPath, type Problem } from './document.ts';
import type { Env } from './env-file.ts';

const reference = /\$\$\{|\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}/g;

interface Expansion {
  data: unknown;
  /** The variables that the config refers to. */
  used: Record<string, string>;
  problems: Problem[];
}

export function expandReferences(data: unknown, env: Env): Expansion {
  const used: Record<string, string> = {};
  const problems: Problem[] = [];
  const expanded = mapTexts(data, (text, key) =>
    text.replace(reference, (whole, name?: string, fallback?: string) => {
      if (name === undefined) return '${';
      const found = Object.hasOwn(env, name) ? env[name] : undefined;
      const value = found || (fallback ?? found);
      if (value !== undefined) used[name] = value;
      else if (!inDisabledServer(data, key)) problems.push({ key, text: explainUnset(name, env) });
      return value ?? whole;
    }),
  );
  return { data: expanded, used, problems };
}

/** Text from a chat must stay text: as a reference it could read any variable. */
export function escapeReferences(value: Json): Json {
  return mapTexts(value, (text) => text.replaceAll('${', () => '$${')) as Json;
}

export function mapTexts(value: unknown, change: (text: string, key: KeyPath) => string, key: KeyPath = []): unknown {
  if (typeof value === 'string') return change(value, key);
  if (Array.isArray(value)) return value.map((item, index) => mapTexts(item, change, [...key, index]));
  if (!isSection(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([name, item]) => [name, mapTexts(item, change, [...key, name])]),
  );
}

function inDisabledServer(data: unknown, [section, id = '']: KeyPath): boolean {
  const server = section === 'mcpServers' && isSection(data) && isSection(data.mcpServers) && data.mcpServers[id];
  return isSection(server) && server.disabled === true;
}

function explainUnset(name: string, env: Env): string {
  const similar = nearest(name, Object.keys(env));
  const cure = `Set it in the environment, or add a line ${name}=... to the .env file beside this one.`;
  return `the variable ${name} is not set${similar ? ` (${similar} is)` : ''}. ${cure}`;
}
