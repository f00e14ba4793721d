import { dirname, join, posix } from 'node:path';
import * as z from 'zod';
import { folderReader } from '../../config/folder.ts';
import { readText } from '../../config/private-file.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { plain } from '../../session/frame.ts';
import { tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { looseName } from '../../util/strings.ts';
import { skillPrompts as prompts } from './prompts.ts';
import { filesOf, findSkills, parseSkill, type Skill } from './skill.ts';

const skillsIn = folderReader<Skill>({ title: 'A skill', find: findSkills, parse: parseSkill });

/** Loading them is also what reports the broken ones. */
export function ownersSkills(core: Core, fresh = false): Promise<Skill[]> {
  return skillsIn(core, join(core.config.dir, 'skills'), fresh);
}

async function readFileOf(skill: Skill, typed: string): Promise<string> {
  const files = await filesOf(skill);
  const file = files.find((each) => each === posix.normalize(typed));
  if (!file) throw new UserError(prompts.noSuchFile(files));
  const text = await readText(join(dirname(skill.path), file)).catch(() => undefined);
  if (text === undefined) throw new UserError(prompts.notText);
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
    description: () => prompts.read(skills),
    input: z.object({ name: z.string(), file: z.string().trim().optional() }),
    group: {
      name: 'skills',
      get summary() {
        return prompts.summary(skills);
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
      if (!skill) throw new UserError(prompts.unknown(skills));
      if (file && !/^(\.\/)?skill\.md$/i.test(file)) return { result: await readFileOf(skill, file) };
      const text = prompts.instructions(skill, await filesOf(skill));
      return { result: prompts.follows, effects: [{ type: 'note', text }] };
    },
  });

  return { name: 'skills', tools: [readSkill], start: () => refresh(true), taking: () => refresh() };
}
