// What an import would do, gathered without changing anything.
import type { ConfigEdits, ConfigFile } from '../../config/config.ts';
import { type Env, escapeReferences } from '../../config/env.ts';
import type { Core } from '../../core.ts';
import { NewSecrets } from '../../setup/secrets.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import type { Json } from '../../util/json.ts';

export class Plan {
  readonly brings: string[] = [];
  readonly leaves: string[] = [];
  readonly set: { key: string[]; value: Json }[] = [];
  readonly secrets: NewSecrets;
  /** These run before the config is saved, since it may name the files. */
  readonly files: (() => Promise<unknown>)[] = [];
  /** Each skips what is stored already, so that an import can be repeated. */
  readonly records: ((core: Core) => Promise<void>)[] = [];
  /** The account in whose DM the notes are kept, and as whom the jobs run. */
  owner?: string;
  /** Someone besides the owners could talk to the agent, so its memory and jobs may hold their words. */
  isShared = false;
  readonly config: ConfigFile;

  constructor(config: ConfigFile, taken: Env) {
    this.config = config;
    this.secrets = new NewSecrets(taken);
  }

  get edits(): ConfigEdits {
    return { set: this.set, env: this.secrets.env };
  }

  /** If `work` throws, the thing is left behind with that reason, and none of its edits stay. */
  async bring(what: string, work: () => unknown): Promise<void> {
    const [count, env] = [this.set.length, { ...this.secrets.env }];
    try {
      await work();
      if (this.set.length > count) await this.config.preview(this.edits);
      this.brings.push(what);
    } catch (error) {
      this.set.length = count;
      this.secrets.env = env;
      this.leaves.push(`${what}: ${messageOf(error).replace(/^.*?:\d+: /, '')}`);
    }
  }

  /** Throws if the owner has set this key herself. */
  add(key: string[], value: Json): void {
    const isSet = key[0] === 'settings' ? String(key[1]) in this.config.values.settings : false;
    if (isSet || this.config.has(key)) throw new UserError(`Errand's config already has ${key.join('.')}`);
    this.set.push({ key, value });
  }
}

export const literal = (text: string): string => escapeReferences(text) as string;
