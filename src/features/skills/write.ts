// A skill speaks with the owner's voice in every chat, so each one that the model writes needs an owner's card.
import { existsSync } from 'node:fs';
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import * as z from 'zod';
import type { Core } from '../../core.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import { placeFor, putSkill } from './install.ts';
import { skillsFolder } from './skill.ts';

const texts = {
  adds: {
    en: 'The bot will follow this skill as your own instructions, in every chat. Anyone can have it read.',
    zh: '机器人会在所有聊天中把这个技能当作你的指示来执行，任何人都可以让它读取。',
  },
  replaces: {
    en: 'This replaces the skill of that name, with all its files. The bot will follow it as your own instructions, in every chat.',
    zh: '这会替换同名技能及其全部文件。机器人会在所有聊天中把它当作你的指示来执行。',
  },
} satisfies Record<string, Text>;

const filePath = z
  .string()
  .max(200)
  .regex(/^(?!.*\bskill\.md$)\w[\w.-]*(\/\w[\w.-]*)*$/i, 'expected a path such as scripts/run.sh, other than SKILL.md');

const input = z.object({
  name: z.string().regex(/^[\p{L}\p{N}][\p{L}\p{N}_-]{0,63}$/u, 'expected up to 64 letters, digits and dashes'),
  description: z.string().trim().min(1).max(1024),
  instructions: z.string().trim().min(1).max(100_000),
  files: z
    .array(z.object({ path: filePath, content: z.string().max(100_000) }))
    .max(20)
    .optional(),
  replace: z.boolean().optional(),
});

export function writeSkill({ config }: Core, onWritten: () => Promise<unknown>): Tool {
  const skills = skillsFolder(config);

  async function placeOf({ name, replace }: z.infer<typeof input>): Promise<string> {
    const place = await placeFor(skills, name);
    if (existsSync(place) && !replace) throw new UserError('That skill exists. Choose another name, or give replace.');
    return place;
  }

  return tool({
    name: 'write_skill',
    description:
      'Save instructions as a skill for all chats, when an owner asks. description says when to use it. In instructions, {baseDir} is the folder of its files.',
    input,
    group: { name: 'teach', summary: 'save a procedure' },
    risk: 'dangerous',
    needsPerson: true,
    offered: ({ session }) => !session.parentId,
    caution: ({ replace }) => ({ text: replace ? texts.replaces : texts.adds, alwaysAsk: true }),
    present: ({ files = [], ...skill }) => ({
      ...skill,
      ...Object.fromEntries(files.map(({ path, content }) => [`./${path}`, content])),
    }),
    check: async (skill) => void (await placeOf(skill)),
    async run(skill) {
      const { name, description, instructions, files = [] } = skill;
      const frontMatter = stringify(
        { name, description },
        { defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN', lineWidth: 0, doubleQuotedAsJSON: true },
      );
      const own = { path: 'SKILL.md', content: `---\n${frontMatter}---\n\n${instructions}\n` };
      await putSkill(skills, await placeOf(skill), async (folder) => {
        for (const { path, content } of [own, ...files]) {
          await mkdir(dirname(join(folder, path)), { recursive: true });
          await writeFile(join(folder, path), content, { mode: content.startsWith('#!') ? 0o700 : 0o600, flush: true });
        }
      });
      await onWritten();
      return { result: `The skill "${name}" is saved, and read_skill gives it.` };
    },
  });
}
