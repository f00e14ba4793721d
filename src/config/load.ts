// Loads the config, reads it again and writes changes to it. A change is validated first, so the file always loads.
import { dirname, join, resolve } from 'node:path';
import { Low } from 'lowdb';
import pLimit from 'p-limit';
import type { Document } from 'yaml';
import { setUpConnections } from '../util/connections.ts';
import { UserError } from '../util/errors.ts';
import { compare, withStartKeysOf } from './changes.ts';
import type { Applied, Config, ConfigFile, Follower } from './config.ts';
import { addOwner, errorIn, parseYamlFile, setSetting, yamlAdapter } from './document.ts';
import { draftOf } from './draft.ts';
import { type Env, escapeReferences, readEnvFile } from './env.ts';
import { evaluate, type Loaded, refuseNewFaults, withDotEnv } from './evaluate.ts';
import { defaultConfigPath, expandTilde, resolveFrom } from './location.ts';
import { worthMasking } from './secrets.ts';
import { stampOf, watchFiles } from './watch.ts';

export interface LoadOptions {
  file?: string;
  env?: Env;
  /** Lets `file` be missing, for a caller that is about to write it. */
  create?: boolean;
}

/** A replaced key may still work, and may stand in work that is under way, so this many of them stay masked. */
const formerSecretsKept = 100;

export async function loadConfig({ file, env = process.env, create }: LoadOptions = {}): Promise<ConfigFile> {
  const path = file === undefined ? defaultConfigPath() : resolve(expandTilde(file));
  const dir = dirname(path);
  const envPath = join(dir, '.env');
  const adapter = yamlAdapter(path);
  let stamp = await stampOf([path, envPath]);
  const source = await adapter.read();
  if (!source && file !== undefined && !create) {
    throw new UserError(`There is no config at ${path}. Check the path, or run "errand setup" to write one.`);
  }
  const dotEnv = await readEnvFile(envPath);
  let loaded = evaluate(source ?? parseYamlFile(path, ''), withDotEnv(env, dotEnv), dotEnv);
  await setUpConnections(loaded.proxies);
  const oneAtATime = pLimit(1);
  const followers = new Set<Follower>();
  const learnt = new Map<string, readonly string[]>();
  let former: string[] = [];
  /** What a running bot started with. */
  let started: Config | undefined;
  // Masks are cached by this list, so it is replaced only when it may have changed.
  let { secrets } = loaded;

  function gatherSecrets(): void {
    secrets = worthMasking([loaded.secrets, former, ...learnt.values()].flat());
  }

  /** Nothing is awaited while `next` stands in, so only the checks ever see it. */
  function check(next: Loaded): Loaded {
    const current = loaded;
    loaded = next;
    try {
      for (const follower of followers) follower.check?.();
    } finally {
      loaded = current;
    }
    return next;
  }

  function update(prepare: () => Promise<Loaded>, retry = false): Promise<Applied> {
    return oneAtATime(async () => {
      const next = await prepare();
      await setUpConnections(next.proxies);
      const before = loaded;
      loaded = { ...next, values: started ? withStartKeysOf(started, next.values) : next.values };
      former = [...before.secrets, ...former]
        .filter((each) => !next.secrets.includes(each))
        .slice(0, formerSecretsKept);
      gatherSecrets();
      await Promise.all([...followers].map((follower) => follower.apply({ retry })));
      return compare(before.values, loaded.values, next.values);
    });
  }

  // The change goes to the running config and to the file as it is now, so edits made by hand are neither lost nor
  // half applied.
  async function edit(change: (document: Document) => void): Promise<void> {
    await update(async () => {
      const document = loaded.source.document.clone();
      change(document);
      const next = check(evaluate({ ...loaded.source, document }, loaded.env, loaded.dotEnv));
      const running = { ...loaded.source, document: loaded.source.document.clone() };
      const onDisk = new Low(adapter, running);
      await onDisk.read();
      // An emptied file that was given only this change would load, and take every owner and rule away.
      if (!onDisk.data.document.contents && running.document.contents) onDisk.data = running;
      await onDisk.update((current) => change(current.document));
      return next;
    });
  }

  async function draft(edits: Parameters<ConfigFile['save']>[0]): ReturnType<typeof draftOf> {
    const drafted = await draftOf({ running: loaded.source, envPath, env }, edits);
    refuseNewFaults(loaded.values, drafted.next);
    check(drafted.next);
    return drafted;
  }

  return {
    path,
    dir,
    get values() {
      return loaded.values;
    },
    get secrets() {
      return secrets;
    },
    setSecrets(from, given) {
      learnt.set(from, given);
      gatherSecrets();
    },
    errorAt: (key, text) => errorIn(loaded.source, [{ key, text }]),
    resolvePath: (relative) => resolveFrom(dir, relative),
    has: (key) => loaded.source.document.hasIn(key),
    addOwner: (personId) => edit((document) => addOwner(document, personId)),
    setSetting: (key, value) => edit((document) => setSetting(document, key, value && escapeReferences(value))),
    preview: async (edits) => (await draft(edits)).next.values,
    save: (edits) =>
      update(async () => {
        const { next, write } = await draft(edits);
        await write();
        return next;
      }),
    reload: ({ retry } = {}) =>
      update(async () => {
        stamp = await stampOf([path, envPath]);
        return (await draft({})).next;
      }, retry),
    follow(follower) {
      followers.add(follower);
      return () => void followers.delete(follower);
    },
    watch(edited, signal) {
      started ??= loaded.values;
      return watchFiles([path, envPath], { lastRead: () => stamp, edited, signal });
    },
  };
}
