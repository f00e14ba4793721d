import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadConfig } from '../../src/config/load.ts';
import { UserError } from '../../src/util/errors.ts';
import { scratchFolder } from '../kit/scratch.ts';

export async function load(text, { env = {}, dotEnv = undefined, name = 'errand.yaml' } = {}) {
  const root = scratchFolder();
  const file = join(root, name);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text);
  if (dotEnv !== undefined) writeFileSync(join(dirname(file), '.env'), dotEnv);
  const config = await loadConfig({ file, env });
  return {
    root,
    config,
    values: config.values,
    written: () => readFileSync(file, 'utf8'),
    reload: async () => (await loadConfig({ file, env })).values,
  };
}

export async function refusal(text, options = {}) {
  const error = await load(text, options).catch((thrown) => thrown);
  if (!(error instanceof UserError)) throw new Error('Expected a UserError', { cause: error });
  return error.message;
}
