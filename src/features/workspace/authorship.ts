// Whose words are in the files that Errand loads from a workspace as instructions. Each text is judged once, by its
// content. One that appears while no command runs is the operator's, and has no voice. Any other could have been made
// from whatever lies in the folder, so it has every voice that has steered a write there.
import { hash } from 'node:crypto';
import { readdir, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Core } from '../../core.ts';
import { noOrigin, type Origin } from '../../session/origin.ts';
import type { CallScope } from '../../session/tool.ts';
import { amongst, sql } from '../../store/database.ts';
import type { Change } from '../../store/store.ts';
import { realPathOf } from './folders.ts';
import { namesInstructions } from './grants.ts';
import type { Workspace } from './paths.ts';
import { readText } from './text.ts';
import { type Located, openWorkspace } from './workspace.ts';
import { isWorktreePath } from './worktrees.ts';
import { addVoices, homeKeyOf, keyOf, keysAround, ranSince, voicesIn } from './writers.ts';

export const textsTable = `CREATE TABLE errand_workspace_texts (
  digest TEXT NOT NULL,
  folder TEXT NOT NULL,
  voices TEXT NOT NULL,
  PRIMARY KEY (digest, folder)
)`;

/** Files beyond these are judged when they are first loaded. */
const mostJudgedAhead = 200;

const digestOf = (text: string): string => hash('sha256', text.replace(/\r\n?/g, '\n').trim());

const withVoices = (voices: readonly string[]): Origin => (voices.length > 0 ? { voices, byModel: true } : noOrigin);

const recordText = (key: string, text: string, voices: readonly string[]): Change => sql`
  INSERT INTO errand_workspace_texts (digest, folder, voices) VALUES (${digestOf(text)}, ${key}, ${JSON.stringify(voices)})
  ON CONFLICT DO NOTHING`;

/** The origin of `text`, which was just read from `file` in the workspace at `root`. */
export async function originOfText({ config, store }: Core, root: string, file: string, text: string): Promise<Origin> {
  const home = await homeKeyOf(config, root);
  const known = await store.all<{ folder: string; voices: string }>(
    amongst(
      'SELECT folder, voices FROM errand_workspace_texts WHERE digest = ? AND folder IN',
      [digestOf(text)],
      keysAround(home),
    ),
  );
  const [innermost] = known.sort((a, b) => b.folder.length - a.folder.length);
  if (innermost) return withVoices(JSON.parse(innermost.voices));

  const real = await realPathOf(resolve(root, file));
  const around = keysAround(await keyOf(config, dirname(real)));
  // No command can set this time back or forward, and one that moves an old file into place has ended after it.
  const changedAt = (await stat(real).catch(() => undefined))?.ctimeMs ?? 0;
  // A worktree is filled from commits, which any earlier command could have made.
  const isByCommand = isWorktreePath(root) || (await ranSince(store, around, changedAt));
  const voices = isByCommand ? await voicesIn(store, [...around, ...keysAround(home)]) : [];
  await store.commit([recordText(home, text, voices)]);
  return withVoices(voices);
}

async function filesUnder(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true }).catch(() => []);
  return entries.filter((entry) => !entry.isDirectory()).map(({ parentPath, name }) => join(parentPath, name));
}

/** Settles the origin of the instructions that are there now, before a command starts or as it ends. */
export async function judgeInstructions(core: Core, workspace: Workspace): Promise<void> {
  const { root } = workspace;
  const own = await Promise.all(['agents', 'workflows'].map((name) => filesUnder(join(root, '.errand', name))));
  for (const file of ['AGENTS.md', ...own.flat().slice(0, mostJudgedAhead)]) {
    const text = await readText(workspace, file).catch(() => '');
    if (text) await originOfText(core, root, file, text);
  }
}

async function mayAllWrite({ authority }: Core, { session }: Located, { voices }: Origin): Promise<boolean> {
  const ranks = await authority.ranksOfVoices(voices, session.address);
  return ranks.every((rank) =>
    authority.allows(Math.max(rank, 0), { capability: 'tool:write_file', risk: 'restricted' }),
  );
}

/** For agents and workflows, which carry no voices. They load only if each of their authors may write files. */
export async function mayLoad(core: Core, located: Located, file: string, text: string): Promise<boolean> {
  const root = await openWorkspace(core.config, located);
  return mayAllWrite(core, located, await originOfText(core, root, file, text));
}

/** Called before a file tool writes `text`. An edit gives `before`, since its card showed only the part that changes. */
export async function recordWrite(
  core: Core,
  scope: CallScope,
  { root }: Workspace,
  { path, text, before }: { path: string; text: string; before?: string },
): Promise<void> {
  const home = await homeKeyOf(core.config, root);
  if (namesInstructions(path)) {
    // No grant covers such a call, so it was either approved or made by people with the right.
    const { voices } = before === undefined ? noOrigin : await originOfText(core, root, path, before);
    const forget = sql`DELETE FROM errand_workspace_texts WHERE digest = ${digestOf(text)} AND folder = ${home}`;
    await core.store.commit([forget, recordText(home, text, voices)]);
  } else if (!(await mayAllWrite(core, scope, scope.origin))) {
    // A link or a later command could turn this file into instructions.
    const { voices } = scope.origin;
    await core.store.commit([recordText(home, text, voices), ...addVoices(home, voices)]);
  }
}
