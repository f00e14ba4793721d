// Reading files is one thing to grant, and changing them another.
import { isAbsolute, normalize, relative, resolve, sep } from 'node:path';
import type { ConfigFile, Risk } from '../../config/config.ts';
import type { Scope } from '../../session/scope.ts';
import type { Intent, Tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { attachmentsFolder } from '../output/outputs.ts';
import { isWithin, realPathOf } from './folders.ts';
import { enterWorkspace, resolveInside } from './paths.ts';

export const readingGrant: Tool['grant'] = {
  name: 'read_file',
  pattern: 'path',
  words: { en: 'read files', zh: '读取文件' },
};

export const changingGrant: Tool['grant'] = {
  name: 'write_file',
  pattern: 'path',
  words: { en: 'change files', zh: '修改文件' },
  implies: 'read_file',
};

/**
 * Anyone in a chat may read what was sent to it. The path counts as written, since a link in the workspace could be
 * pointed elsewhere after the call was judged.
 */
export async function riskOfReading(config: ConfigFile, { session }: Scope, path = '.'): Promise<Risk> {
  if (!isAbsolute(path)) return 'sensitive';
  const attachments = attachmentsFolder(await realPathOf(config.values.dataDir), session.rootId);
  return isWithin(attachments, resolve(path)) ? 'safe' : 'sensitive';
}

/** The target is the real path, so that no pattern matches through `..` or a link. */
export async function intentOnPath(
  config: ConfigFile,
  scope: Scope,
  type: 'file' | 'folder',
  path = '.',
): Promise<Intent> {
  try {
    const workspace = await enterWorkspace(config, scope);
    const value = relative(workspace.root, await resolveInside(workspace, path)).replaceAll(sep, '/');
    return { target: { type, value } };
  } catch (error) {
    // The call fails in the same way when it runs. Failing now would tell someone without the right what is there.
    if (error instanceof UserError) return {};
    throw error;
  }
}

/** What Errand loads from a workspace as instructions. */
const instructionPaths = ['AGENTS.md', '.errand/agents', '.errand/workflows'];

const spelled = (path: string): string => `/${path.replaceAll(sep, '/').normalize('NFKC').toLowerCase()}/`;

/** Such a file counts in any folder, since that may be another session's workspace. */
export const namesInstructions = (path: string): boolean =>
  instructionPaths.some((each) => spelled(normalize(path)).includes(spelled(each)));

/** Instructions also count behind a link. */
export async function intentToChange(config: ConfigFile, scope: Scope, path: string): Promise<Intent> {
  const { target } = await intentOnPath(config, scope, 'file', path);
  if (!target) return { instructs: namesInstructions(path) };
  const linked = await Promise.all(instructionPaths.map((each) => intentOnPath(config, scope, 'file', each)));
  const instructs =
    [path, target.value].some(namesInstructions) ||
    linked.some((each) => each.target && spelled(target.value).startsWith(spelled(each.target.value)));
  return { target, instructs };
}

/** Every line of both texts, marked as removed, added or kept. */
export async function asDiff(before: string, after: string): Promise<string> {
  const { diffArrays } = await import('diff');
  const [old, fresh] = [before.split('\n'), after.split('\n')];
  const changes = diffArrays(old, fresh, { maxEditLength: 500 }) ?? [
    { value: old, removed: true, added: false },
    { value: fresh, removed: false, added: true },
  ];
  return changes
    .flatMap(({ value, added, removed }) => value.map((line) => `\n${added ? '+' : removed ? '-' : ' '} ${line}`))
    .join('');
}
