// What an import would do, gathered without changing anything.
import type { ConfigFile } from '../../config/config.ts';
import { type Env, escapeReferences } from '../../config/env.ts';
import type { Core } from '../../core.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';

export class Plan {
  readonly brings: string[] = [];
  readonly leaves: string[] = [];
  readonly edits = { set: [] as { key: string[]; value: Json }[], env: {} as Record<string, string> };
  /** These run before the config is saved, since it may name the files. */
  readonly files: (() => Promise<unknown>)[] = [];
  /** Each skips what is stored already, so that an import can be repeated. */
  readonly records: ((core: Core) => Promise<void>)[] = [];
  /** The account in whose DM the notes are kept, and as whom the jobs run. */
  owner?: string;
  /** Someone besides the owners could talk to the agent, so its memory and jobs may hold their words. */
  isShared = false;
  readonly config: ConfigFile;
  readonly #taken: Env;

  constructor(config: ConfigFile, taken: Env) {
    this.config = config;
    this.#taken = taken;
  }

  /** If `work` throws, the thing is left behind with that reason, and none of its edits stay. */
  async bring(what: string, work: () => unknown): Promise<void> {
    const before = structuredClone(this.edits);
    try {
      await work();
      if (this.edits.set.length > before.set.length) await this.config.preview(this.edits);
      this.brings.push(what);
    } catch (error) {
      Object.assign(this.edits, before);
      this.leaves.push(`${what}: ${messageOf(error).replace(/^.*?:\d+: /, '')}`);
    }
  }

  /** Throws if the owner has set this key herself. */
  add(key: string[], value: Json): void {
    const isSet = key[0] === 'settings' ? String(key[1]) in this.config.values.settings : false;
    if (isSet || this.config.has(key)) throw new UserError(`Errand's config already has ${key.join('.')}`);
    this.edits.set.push({ key, value });
  }

  /** Keeps the value in `.env`, under a name that is free, and gives the reference to it. */
  secret(wanted: string, value: string): string {
    let name = wanted.replace(/\W/g, '_').replace(/^\d/, '_$&').toUpperCase();
    while ((this.edits.env[name] ?? this.#taken[name] ?? value) !== value) name = `OPENCLAW_${name}`;
    this.edits.env[name] = value;
    return `\${${name}}`;
  }
}

export const literal = (text: string): string => escapeReferences(text) as string;
