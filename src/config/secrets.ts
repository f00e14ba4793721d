// Finds the keys, tokens and passwords in a config, so that logs and replies can mask them.
import type { Config } from './config.ts';
import { type Env, mapTexts } from './env.ts';

/** Masking anything shorter would garble ordinary words and numbers. */
const minLength = 6;

/** What local model servers tell people to put in place of a key. */
const placeholders = new Set(['ollama', 'lm-studio', 'not-needed']);

const secretWord =
  /(?:key|token|secret|passw(?:or)?d|passphrase|credentials?|cookie|authorization)$|^(?:pass|auth|pat|dsn)$/;
const locationWord = /^(?:file|path|dir|url|uri|id|type|name|header)$/;

function looksSecret(name: string): boolean {
  const words = name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^a-z]+/);
  return words.some((word) => secretWord.test(word)) && !locationWord.test(words.at(-1) ?? '');
}

function decoded(text: string): string {
  return new URLSearchParams(`v=${text.replaceAll('+', '%2B').replaceAll('&', '%26')}`).get('v') ?? text;
}

function secretsInUrl(text: string): string[] {
  const password = /^[a-z][\w+.-]*:\/\/[^:/@]*:([^/]+)@/i.exec(text)?.[1] ?? '';
  const parameters = [...text.matchAll(/[?&]([\w.-]+)=([^&#\s]+)/g)]
    .filter(([, name = '']) => looksSecret(name))
    .map(([, , value = '']) => value);
  return [password, ...parameters].flatMap((secret) => [secret, decoded(secret)]);
}

function secretsIn(name: string, value: string): string[] {
  return [...(looksSecret(name) ? [value.replace(/^(?:Bearer|Basic|Bot|Token) +/i, '')] : []), ...secretsInUrl(value)];
}

/** Both `--token VALUE` and `--token=VALUE`. */
function secretsInArguments(args: readonly string[]): string[] {
  return args.flatMap((argument, index) => {
    const [, name, value] = /^([\w-]+)[=:] *(.+)$/.exec(argument) ?? [];
    const previous = args[index - 1] ?? '';
    if (/^--?[\w-]+$/.test(previous) && looksSecret(previous) && !argument.startsWith('-')) return [argument];
    return name && value ? secretsIn(name, value) : [];
  });
}

export function secretsInVariables(variables: Env): string[] {
  return Object.entries(variables).flatMap(([name, value]) => secretsIn(name, value ?? ''));
}

function secretsInValues(values: unknown): string[] {
  const found: string[] = [];
  mapTexts(values, (value, key) => {
    found.push(...secretsIn(String(key.at(-1)), value));
    return value;
  });
  return found;
}

/** The entry of `mcpServers` may be as it was written, whatever that is. */
export function secretsInServer(entry: unknown): string[] {
  const { toolRisks: _, ...server } = Object(entry);
  const args = Array.isArray(server.args) ? server.args.map(String) : [];
  return worthMasking([...secretsInArguments(args), ...secretsInValues(server)]);
}

export function collectSecrets(config: Config, variables: Env): string[] {
  const { providers, adapters, database, search, mcpServers } = config;
  const servers = Object.values(mcpServers).map((entry) => ('written' in entry ? entry.written : entry));
  return worthMasking([
    ...secretsInVariables(variables),
    ...servers.flatMap(secretsInServer),
    ...secretsInValues({ providers, adapters, database, search }),
  ]);
}

/** Longest first, so that masking one never leaves part of another. */
export function worthMasking(found: readonly string[]): string[] {
  return [...new Set(found.map((secret) => secret.trim()))]
    .filter((secret) => secret.length >= minLength && !placeholders.has(secret))
    .sort((a, b) => b.length - a.length);
}
