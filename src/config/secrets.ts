// Finds the keys, tokens and passwords in a config, so that logs and replies can mask them.
import type { Config } from './config.ts';
import { type Env, mapTexts } from './env.ts';

/** Masking anything shorter would garble ordinary words and numbers. */
const minLength = 6;

/** What local model servers tell people to put in place of a key. */
const placeholders = new Set(['ollama', 'lm-studio', 'not-needed']);

const scheme = /^(?:Bearer|Basic|Bot|Token) +/i;
const secretWord =
  /(?:key|token|secret|passw(?:or)?d|passphrase|credentials?|cookie|authorization)$|^(?:pass|auth|pat|dsn)$/;
const locationWord = /^(?:file|path|dir|url|uri|id|type|name|header)$/;

/** These name something that the model may have to repeat in a call, however random it looks. */
const identifierWord = /^(?:ids?|ref|commit|sha|project|tenant|account|workspace|database|page|bucket|org)$/;

function wordsOf(name: string): string[] {
  return name
    .replace(/([a-z])([A-Z])/g, '$1_$2')
    .toLowerCase()
    .split(/[^a-z]+/);
}

function looksSecret(name: string): boolean {
  const words = wordsOf(name);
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
  return [...(looksSecret(name) ? [value.replace(scheme, '')] : []), ...secretsInUrl(value)];
}

/** A generated key switches between digits, small letters and capitals far more often than a name does. */
function looksRandom(text: string): boolean {
  const isFileName = /\.[a-z]{2,5}$/.test(text);
  const switches = text.match(/\d(?=[a-z])|[a-z](?=\d)/gi)?.length ?? 0;
  const capitals = text.match(/[a-z][A-Z]/g)?.length ?? 0;
  return /^[\w.+=-]{20,}$/.test(text) && !isFileName && switches + capitals >= 5;
}

/** Keys that no name gives away: a random text on its own, or anywhere in a web address but for its host. */
function unnamedSecretsIn(name: string, value: string): string[] {
  if (identifierWord.test(wordsOf(name).at(-1) ?? '')) return [];
  const [, user = '', rest = value] = /^https?:\/\/(?:([^/@]*)@)?[^/?#]*(.*)$/i.exec(value) ?? [];
  const parts = rest === value ? [value.replace(scheme, '')] : [user, ...rest.split(/[/#]|[?&][\w.-]+=/)];
  return parts.filter(looksRandom);
}

function secretsInServerValue(name: string, value: string): string[] {
  return [...secretsIn(name, value), ...unnamedSecretsIn(name, value)];
}

/** Both `--token VALUE` and `--token=VALUE`. */
function secretsInArguments(args: readonly string[]): string[] {
  return args.flatMap((argument, index) => {
    const [, name, value] = /^([\w-]+)[=:] *(?!\/\/|=)(.+)$/.exec(argument) ?? [];
    const previous = args[index - 1] ?? '';
    const flag = /^--?[\w-]+$/.test(previous) && !argument.startsWith('-') ? previous : '';
    if (looksSecret(flag)) return [argument];
    return name && value ? secretsInServerValue(name, value) : secretsInServerValue(flag, argument);
  });
}

export function secretsInVariables(variables: Env): string[] {
  return Object.entries(variables).flatMap(([name, value]) => secretsIn(name, value ?? ''));
}

function secretsInValues(values: unknown, find = secretsIn): string[] {
  const found: string[] = [];
  mapTexts(values, (value, key) => {
    found.push(...find(String(key.at(-1)), value));
    return value;
  });
  return found;
}

/** The entry of `mcpServers` may be as it was written, whatever that is. */
export function secretsInServer(entry: unknown): string[] {
  const { toolRisks: _, args, url, env, headers, ...rest } = Object(entry);
  return worthMasking([
    ...secretsInArguments([args ?? []].flat().map(String)),
    ...secretsInValues({ url, env, headers }, secretsInServerValue),
    ...secretsInValues(rest),
  ]);
}

export function collectSecrets(config: Config, variables: Env): string[] {
  const { providers, adapters, database, search, mcpServers } = config;
  const servers = Object.values(mcpServers).map((entry) => ('written' in entry ? entry.written : entry));
  return worthMasking([
    ...secretsInVariables(variables),
    ...servers.flatMap(secretsInServer),
    ...secretsInValues({ providers, adapters, database, search }),
    ...secretsInValues({ providers, adapters, search }, (name, value) =>
      /^https?:/i.test(value) ? unnamedSecretsIn(name, value) : [],
    ),
  ]);
}

/** Longest first, so that masking one never leaves part of another. */
export function worthMasking(found: readonly string[]): string[] {
  return [...new Set(found.map((secret) => secret.trim()))]
    .filter((secret) => secret.length >= minLength && !placeholders.has(secret))
    .sort((a, b) => b.length - a.length);
}
