// Scripts in files: saved ones by name, and any in the workspace by path.

import { readdir, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { ConfigFile } from '../../config/config.ts';
import { packageRoot } from '../../config/location.ts';
import type { Core } from '../../core.ts';
import { UserError } from '../../util/errors.ts';
import { mayLoad } from '../workspace/authorship.ts';
import { enterWorkspace, readInside } from '../workspace/paths.ts';
import { type Located, workspacePath, workspaceTrusted } from '../workspace/workspace.ts';
import { descriptionOf, isWorkflow, longestScript } from './script.ts';

const notSaved = (name: string, saved: readonly string[]): string =>
  `There is no saved workflow ${JSON.stringify(name)}. There are: ${saved.join(', ')}.`;

const unconfirmed =
  'That workflow was changed in a folder where words from outside, or from someone without the right, have steered writes. Save it again with write_file, or run it by scriptPath.';

const builtIn = join(packageRoot, 'builtin', 'workflows');

type Reader = () => Promise<string>;

const nameOf = (file: string): string => file.trim().toLowerCase().replace(/\.js$/, '');

/** No character takes more than three bytes. */
const longestFile = longestScript * 3;

const decode = (bytes: Buffer): string => new TextDecoder().decode(bytes);
const readScript = async (path: string): Promise<string> => decode(await readFile(path));

/** One answer for whatever is wrong, because the caller's rights have not been judged yet. */
export async function scriptInWorkspace(config: ConfigFile, located: Located, path: string): Promise<string> {
  const script = await readInside(await enterWorkspace(config, located), path, longestFile).then(decode, () => '');
  if (!isWorkflow(script))
    throw new UserError(
      `${JSON.stringify(path)} is not a workflow: it must be a UTF-8 file in the workspace that begins "export const meta =".`,
    );
  return script;
}

/** A trusted workspace's replace the config's, and those replace the built-in ones. */
async function savedScripts(core: Core, located: Located): Promise<Map<string, Reader>> {
  const { config } = core;
  const saved = new Map<string, Reader>();
  const add = async (folder: string, read: (path: string) => Promise<string>): Promise<void> => {
    for (const file of (await readdir(folder).catch(() => [])).sort()) {
      if (/^[^.].*\.js$/i.test(file)) saved.set(nameOf(file), () => read(join(folder, file)));
    }
  };
  await add(builtIn, readScript);
  await add(join(config.dir, 'workflows'), readScript);
  if (located.settings.get(workspaceTrusted)) {
    const folder = join(workspacePath(config, located), '.errand', 'workflows');
    await add(folder, async (path) => {
      const script = await scriptInWorkspace(config, located, path);
      if (await mayLoad(core, located, path, script)) return script;
      throw new UserError(unconfirmed);
    });
  }
  return saved;
}

export async function savedScript(core: Core, located: Located, name: string): Promise<string> {
  const saved = await savedScripts(core, located);
  const read = saved.get(nameOf(name));
  if (!read) throw new UserError(notSaved(name, [...saved.keys()]));
  return read();
}

export interface SavedWorkflow {
  name: string;
  description: string;
}

export async function savedWorkflows(core: Core, located: Located): Promise<SavedWorkflow[]> {
  const saved = [...(await savedScripts(core, located))];
  return Promise.all(
    saved.map(async ([name, read]) => ({ name, description: descriptionOf(await read().catch(() => '')) })),
  );
}
