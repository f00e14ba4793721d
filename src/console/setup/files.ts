// Skills, agents and personas, which are files in the config's folder. Each is read as the bot would before it is saved.
import { existsSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, dirname, extname, join, relative } from 'node:path';
import { readText, writeText } from '../../config/private-file.ts';
import type { Core } from '../../core.ts';
import { fileNamed, persona, personaFiles, personaIn } from '../../features/context/persona.ts';
import { installSkills, placeFor } from '../../features/skills/install.ts';
import { findSkills, parseSkill, skillsFolder } from '../../features/skills/skill.ts';
import { isWithin } from '../../features/workspace/folders.ts';
import { ok, warning } from '../../setup/finding.ts';
import { findAgentFiles } from '../../subtask/agents/catalogue.ts';
import { parseAgent } from '../../subtask/agents/file.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { FieldError, type Item, nameField, newName, type Part, type Plan, yesOrNo } from './item.ts';
import type { Field } from './shapes.ts';

const texts = {
  text: { en: 'The file', zh: '文件内容' },
  write: { en: 'Write one', zh: '新写一个' },
  install: { en: 'Install from git or a folder', zh: '从 git 或文件夹安装' },
  source: { en: 'A git address, or a folder on this machine', zh: 'git 地址或本机文件夹' },
  replace: { en: 'Replace skills of the same name', zh: '替换同名技能' },
  exists: (name: string): Text => ({
    en: `"${name}" exists already. Edit it above.`,
    zh: `“${name}”已存在，请在上方编辑。`,
  }),
  persona: { en: 'The character, in words or as a card in JSON', zh: '人设：一段文字，或 JSON 角色卡' },
  isUsed: { en: 'Use it in every chat that has no other', zh: '用于所有未单独设置人设的聊天' },
  used: { en: "The bot's persona", zh: '机器人当前的人设' },
  inUse: { en: 'The bot uses this persona. Turn that off first.', zh: '机器人正在使用这个人设，请先取消使用。' },
};

/** Throws for a file that the bot would skip. */
type Parse = (path: string, content: string) => { description: string };

const textField = (more: Partial<Field>): Field => ({ key: 'text', label: texts.text, kind: 'lines', ...more });

function writing(path: string, text: string | undefined, parse: Parse): Plan {
  const content = `${text?.trim()}\n`;
  try {
    parse(path, content);
  } catch (error) {
    if (!(error instanceof UserError) || typeof error.text !== 'string') throw error;
    throw new FieldError(
      'text',
      error.text
        .replace(`${path}:`, '')
        .replace(/^(?=\d)/, 'Line ')
        .trim(),
    );
  }
  return { write: () => writeText(path, content) };
}

/** `place` is what goes when it is removed. */
async function fileItem({ config, mask }: Core, path: string, parse: Parse, place = path): Promise<Item> {
  const item: Item = {
    id: relative(config.dir, path),
    title: basename(place).replace(/\.(md|txt)$/i, ''),
    fields: [],
    plan: ({ text }) => writing(path, text, parse),
    remove: () => ({ write: () => rm(place, { recursive: true }) }),
  };
  if (/\.png$/i.test(path)) return item;
  try {
    const value = (await readText(path)) ?? '';
    // The page would get a secret masked, and save the mask in its place.
    if (mask(value) === value) item.fields.push(textField({ value }));
    return { ...item, detail: oneLine(parse(path, value).description, 140) };
  } catch (error) {
    return { ...item, problem: messageOf(error) };
  }
}

const skillExample =
  '---\nname: minutes\ndescription: Use it to write the minutes of a meeting.\n---\nList the decisions first.';

export const skills: Part = async (core) => {
  const folder = skillsFolder(core.config);
  const placeOf = (path: string): string => (dirname(path) === folder ? path : dirname(path));
  return [
    ...(await Promise.all((await findSkills(folder)).map((path) => fileItem(core, path, parseSkill, placeOf(path))))),
    {
      id: 'new/install',
      isNew: true,
      title: texts.install,
      fields: [{ key: 'source', label: texts.source }, yesOrNo('replace', texts.replace, false)],
      plan: ({ source = '', replace }) => ({
        async write() {
          const { installed, problems } = await installSkills(source, folder, replace === 'yes');
          const reasons = problems.map((problem) => problem.replace('Add --replace', `Choose "${texts.replace.en}"`));
          if (installed.length === 0) throw new UserError(reasons.join('\n'));
          return [...installed.map(({ skill }) => ok(`${skill.name}: ${skill.description}`)), ...reasons.map(warning)];
        },
      }),
    },
    {
      id: 'new/file',
      isNew: true,
      title: texts.write,
      fields: [nameField('minutes'), textField({ example: skillExample })],
      async plan({ name, text = '' }) {
        const path = join(folder, newName(name, []), 'SKILL.md');
        const plan = writing(path, text, parseSkill);
        if (existsSync(dirname(path))) throw new FieldError('name', texts.exists(name ?? ''));
        const own = parseSkill(path, text).name;
        if (existsSync(await placeFor(folder, own))) throw new FieldError('text', texts.exists(own));
        return plan;
      },
    },
  ];
};

const stemOf = (path: string): string => basename(path, extname(path));

const agentExample =
  '---\ndescription: Checks a draft for mistakes.\ntools: read_file\n---\nYou are a careful proofreader.';

export const agents: Part = async (core) => {
  const folder = join(core.config.dir, 'agents');
  const paths = (await findAgentFiles(folder)).sort();
  const parse: Parse = (path, content) => parseAgent(core.settings, path, content);
  return [
    ...(await Promise.all(paths.map((path) => fileItem(core, path, parse)))),
    {
      id: 'new/file',
      isNew: true,
      title: texts.write,
      fields: [nameField('proofreader'), textField({ example: agentExample })],
      plan: ({ name, text }) => writing(join(folder, `${newName(name, paths.map(stemOf))}.md`), text, parse),
    },
  ];
};

const parsePersona: Parse = (path, content) => ({ description: personaIn(path, Buffer.from(content), basename(path)) });

function personaInUse({ config, settings }: Core): string | undefined {
  try {
    return fileNamed(settings.global.get(persona), config.dir);
  } catch {
    // Its file has gone, so none of those that are listed is in use.
    return undefined;
  }
}

export const personas: Part = async (core) => {
  const { config } = core;
  const folder = join(config.dir, 'personas');
  const paths = [...personaFiles(config.dir).values()].filter((path) => isWithin(folder, path));
  const used = personaInUse(core);
  // The setting is checked against the folder, so the file has to be there first.
  const thenUsing = ({ write }: Plan, path: string, isUsed: boolean): Plan => ({
    async write() {
      await write?.();
      if (isUsed !== (path === used)) await config.setSetting(persona.key, isUsed ? basename(path) : undefined);
    },
  });
  const present = async (path: string): Promise<Item> => {
    const item = await fileItem(core, path, parsePersona);
    return {
      ...item,
      detail: path === used ? texts.used : item.detail,
      fields: [...item.fields, yesOrNo('isUsed', texts.isUsed, path === used)],
      plan: ({ text, isUsed }) => thenUsing(text ? writing(path, text, parsePersona) : {}, path, isUsed === 'yes'),
      remove: path === used ? () => Promise.reject(new UserError(texts.inUse)) : item.remove,
    };
  };
  return [
    ...(await Promise.all(paths.map(present))),
    {
      id: 'new/file',
      isNew: true,
      title: texts.write,
      fields: [nameField('butler'), textField({ label: texts.persona }), yesOrNo('isUsed', texts.isUsed, false)],
      plan({ name, text = '', isUsed }) {
        const path = join(folder, `${newName(name, paths.map(stemOf))}.${/^\{\s*"/.test(text) ? 'json' : 'md'}`);
        return thenUsing(writing(path, text, parsePersona), path, isUsed === 'yes');
      },
    },
  ];
};
