// A request says what the skills are for, as far as that fits. `more_tools` finds the rest, and `read_skill` opens one.

import { join, resolve } from 'node:path';
import * as z from 'zod';
import { folderReader } from '../../config/folder.ts';
import { readText } from '../../config/private-file.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { type Framed, notice, plain } from '../../session/frame.ts';
import { ownNote } from '../../session/history.ts';
import { tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { linesWithin } from '../../util/listing.ts';
import { looseName } from '../../util/strings.ts';
import { pageBytes } from '../output/read-output.ts';
import { skillsCommand } from './command.ts';
import { filesOf, findSkills, folderOf, parseSkill, type Skill, skillsFolder } from './skill.ts';
import { writeSkill } from './write.ts';

const skillsIn = folderReader<Skill>({ title: 'A skill', find: findSkills, parse: parseSkill });

/** Loads the skills in the config folder, and logs a warning for each broken one. */
export function ownersSkills(core: Core, fresh = false): Promise<Skill[]> {
  return skillsIn(core, skillsFolder(core.config), fresh);
}

/** Leaves room in a result for the list of files. */
const pageShare = 3 / 4;

const summaryBytes = 220;

const namesOf = (skills: readonly Skill[]): string => skills.map(({ name }) => name).join(', ');

/** The names by which skills written for other tools refer to their own folder. */
const folderPlaceholder = /\{\{baseDir\}\}|\$?\{(?:baseDir|(?:CLAUDE_)?SKILL_DIR)\}|\$CLAUDE_SKILL_DIR\b/g;

async function withFolder(text: string, skill: Skill): Promise<string> {
  const folder = await folderOf(skill);
  return text.replace(folderPlaceholder, () => folder);
}

/** A page ends with a line, unless one line is longer than a page. */
function pagesOf(text: string, bytes: number): string[] {
  const pages: string[] = [];
  for (let rest = text; rest; ) {
    const fits = rest.slice(0, new TextEncoder().encodeInto(rest, new Uint8Array(bytes)).read);
    const page = fits === rest ? rest : fits.slice(0, fits.lastIndexOf('\n') + 1) || fits;
    pages.push(page);
    rest = rest.slice(page.length);
  }
  return pages;
}

/** The instructions come as a notice, since the model is told to take no orders from tool output. */
async function instructionsNotice(skill: Skill, page: number, bytes: number): Promise<Framed> {
  const pages = pagesOf(await withFolder(skill.instructions, skill), bytes);
  if (page > pages.length) throw new UserError(`The skill ends with page ${pages.length}.`);
  const files = page === 1 ? await filesOf(skill) : [];
  const parts = [
    `Follow the owner's skill "${skill.name}" for this task.`,
    pages[page - 1],
    page < pages.length && `[Page ${page} of ${pages.length}. Call read_skill with page ${page + 1} before you start.]`,
    files.length > 0 &&
      `Its files, which read_skill gives and bash can read and run in ${await folderOf(skill)}: ${files.join(', ')}`,
  ];
  return notice('skill', parts.filter(Boolean).join('\n\n'));
}

async function readFileOf(skill: Skill, typed: string): Promise<string> {
  const files = await filesOf(skill);
  const folder = await folderOf(skill);
  const wanted = resolve(folder, await withFolder(typed, skill));
  const file = files.find((each) => join(folder, each) === wanted);
  if (!file) throw new UserError(`The skill has no such file. It has: ${files.join(', ') || 'none'}.`);
  const text = await readText(wanted).catch(() => undefined);
  if (text === undefined) throw new UserError('That file is not UTF-8 text of at most 1 MB.');
  return plain(/\.md$/i.test(file) ? await withFolder(text, skill) : text);
}

export function skillsFeature(core: Core): Feature {
  const shadowed = new WeakSet<Skill>();
  let skills: Skill[] = [];

  async function refresh(fresh = false): Promise<undefined> {
    const byName = new Map<string, Skill>();
    for (const skill of await ownersSkills(core, fresh)) {
      const first = byName.get(looseName(skill.name));
      if (!first) byName.set(looseName(skill.name), skill);
      else if (!shadowed.has(skill)) {
        shadowed.add(skill);
        core.log.warn(`A skill was skipped. ${skill.path}: ${first.path} has the same name. Change one "name:".`);
      }
    }
    skills = [...byName.values()].filter(({ isManual }) => !isManual);
  }

  const readSkill = tool({
    name: 'read_skill',
    description: () =>
      [
        "Read the owner's instructions for a kind of task before you start on it. Give file for one of a skill's other files. The skills:",
        ...skills.map(({ name, description }) => `- ${name}: ${description}`),
      ].join('\n'),
    input: z.object({
      name: z.string(),
      file: z.string().trim().optional(),
      page: z.coerce.number().int().min(1).optional(),
    }),
    group: {
      name: 'skills',
      summary: () => `read_skill {name} first, for ${linesWithin(skills, summaryBytes).join('; ')}`,
    },
    choices: () => skills.map(({ name, description }) => ({ name: `read_skill {"name": "${name}"}`, description })),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    concurrent: true,
    offered: () => skills.length > 0,
    async run({ name, file, page = 1 }, scope) {
      await refresh(true);
      const skill = skills.find((each) => looseName(each.name) === looseName(name));
      if (!skill) throw new UserError(`There is no such skill. There are: ${namesOf(skills)}.`);
      if (file && !/^(\.\/)?skill\.md$/i.test(file)) return { result: await readFileOf(skill, file) };
      const text = await instructionsNotice(skill, page, pageBytes(scope) * pageShare);
      return { result: 'Its instructions follow in a notice.', effects: [ownNote(text)] };
    },
  });

  return {
    name: 'skills',
    tools: [readSkill, writeSkill(core, () => refresh(true))],
    commands: [skillsCommand(() => refresh(true).then(() => skills))],
    start: () => refresh(true),
    taking: () => refresh(),
  };
}
