// A skill is a folder with a SKILL.md: front matter says when it applies, and the body says what to do.
import { lstat, readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { asType, parseFrontMatter } from '../../config/front-matter.ts';
import { text, toggle } from '../../config/settings/value-types.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { realPathOf } from '../workspace/folders.ts';

export interface Skill {
  name: string;
  description: string;
  instructions: string;
  path: string;
  /** Its author meant it to be started only by a person, so the model is not offered it. */
  isManual: boolean;
}

/** Deep enough for a cloned collection, such as `skills/collection/skills/pdf`. */
const maxDepth = 4;
const maxFiles = 200;

async function entriesOf(folder: string): Promise<string[]> {
  const names = await readdir(folder).catch(() => []);
  return names.filter((name) => !/^(\.|node_modules$|__MACOSX$|__pycache__$)/.test(name)).sort();
}

/** The path of each SKILL.md. Links are followed, since installers make them. */
export async function findSkills(folder: string, depth = 0): Promise<string[]> {
  const names = await entriesOf(folder);
  const own = names.filter((name) => /^skill\.md$/i.test(name)).map((name) => join(folder, name));
  if ((own.length > 0 && depth > 0) || depth === maxDepth) return own;
  return [...own, ...(await Promise.all(names.map((name) => findSkills(join(folder, name), depth + 1)))).flat()];
}

/** Throws a `UserError` that names the file and the line. Fields that mean nothing here are ignored. */
export function parseSkill(path: string, content: string): Skill {
  const { body, field } = parseFrontMatter('a skill', path, content);
  const description = oneLine(field('description', asType(text)) ?? '', 1024);
  if (!description) throw new UserError(`${path}:2: add a "description:" that says when to use the skill.`);
  if (!body) throw new UserError(`${path}: write the instructions below the second "---" line.`);
  return {
    name: oneLine(field('name', asType(text)) || basename(dirname(path))),
    description,
    instructions: body,
    path,
    isManual: field('disable-model-invocation', asType(toggle)) ?? false,
  };
}

/** The skill's other files, from its folder. A link in it is not followed, so these are all that can be read. */
export async function filesOf({ path }: Skill): Promise<string[]> {
  const root = dirname(path);
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    for (const name of await entriesOf(join(root, folder))) {
      const file = folder ? `${folder}/${name}` : name;
      const stats = await lstat(join(root, file));
      if (stats.isDirectory()) folders.push(file);
      else if (stats.isFile() && file !== basename(path) && files.push(file) === maxFiles) return files;
    }
  }
  return files;
}

export const skillsFolder = (config: { dir: string }): string => join(config.dir, 'skills');

/** A skill's folder has this path both inside the sandbox and outside it. */
export const folderOf = (skill: Skill): Promise<string> => realPathOf(dirname(skill.path));
