import { loadConfig } from '../config/load.ts';
import { installSkills } from '../features/skills/install.ts';
import { skillsFolder } from '../features/skills/skill.ts';
import { UserError } from '../util/errors.ts';
import { printable } from '../util/printable.ts';

interface Options {
  operand: string;
  config?: string;
  replace?: boolean;
}

export async function addSkill({ operand, config: file, replace }: Options): Promise<void> {
  const { installed, problems } = await installSkills(operand, skillsFolder(await loadConfig({ file })), replace);
  for (const { skill, place } of installed)
    console.log(printable(`Installed "${skill.name}" in ${place}\n  ${skill.description}`));
  if (problems.length > 0) throw new UserError(printable(problems.join('\n')));
}
