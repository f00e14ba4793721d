// A request only names the skills. Their descriptions come with `more_tools`, and their instructions with `read_skill`.

import { dirname, join, posix } from 'node:path';
import * as z from 'zod';
import { folderReader } from '../../config/folder.ts';
import { readText } from '../../config/private-file.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { type Framed, notice, plain } from '../../session/frame.ts';
import { ownNote } from '../../session/history.ts';
import { tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { looseName, shorten } from '../../util/strings.ts';
import { filesOf, findSkills, parseSkill, type Skill } from './skill.ts';

const skillsIn = folderReader<Skill>({ title: 'A skill', find: findSkills, parse: parseSkill });

/** Loads the skills in the config folder, and logs a warning for each broken one. */
export function ownersSkills(core: Core, fresh = false): Promise<Skill[]> {
  return skillsIn(core, join(core.config.dir, 'skills'), fresh);
}

const namesOf = (skills: readonly Skill[]): string => skills.map(({ name }) => name).join(', ');

/** The instructions come as a notice, since the model is told to take no orders from tool output. */
const instructionsNotice = ({ name, instructions }: Skill, files: readonly string[]): Framed => {
  const others =
    files.length > 0 ? `\n\nIts files, which read_skill gives and bash cannot see: ${files.join(', ')}` : '';
  return notice('skill', `Follow the owner's skill "${name}" for this task.\n\n${instructions}${others}`);
};

async function readFileOf(skill: Skill, typed: string): Promise<string> {
  const files = await filesOf(skill);
  const file = files.find((each) => each === posix.normalize(typed));
  if (!file) throw new UserError(`The skill has no such file. It has: ${files.join(', ') || 'none'}.`);
  const text = await readText(join(dirname(skill.path), file)).catch(() => undefined);
  if (text === undefined) throw new UserError('That file is not UTF-8 text of at most 1 MB.');
  return plain(text);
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
    input: z.object({ name: z.string(), file: z.string().trim().optional() }),
    group: {
      name: 'skills',
      get summary() {
        return `read first for: ${shorten(namesOf(skills), 200)}`;
      },
    },
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    concurrent: true,
    offered: () => skills.length > 0,
    async run({ name, file }) {
      await refresh(true);
      const skill = skills.find((each) => looseName(each.name) === looseName(name));
      if (!skill) throw new UserError(`There is no such skill. There are: ${namesOf(skills)}.`);
      if (file && !/^(\.\/)?skill\.md$/i.test(file)) return { result: await readFileOf(skill, file) };
      const text = instructionsNotice(skill, await filesOf(skill));
      return { result: 'Its instructions follow in a notice.', effects: [ownNote(text)] };
    },
  });

  return { name: 'skills', tools: [readSkill], start: () => refresh(true), taking: () => refresh() };
}
