// A persona is text, or a file picked from a folder's listing. What someone types is never used as a path.

import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { packageRoot } from '../../config/location.ts';
import type { Setting } from '../../config/settings/setting.ts';
import { text } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { personaPrompt } from '../../gateway/prompts.ts';
import { promptOrigin } from '../../session/context.ts';
import { variable } from '../../session/history.ts';
import { saidBy, unknownOrigin } from '../../session/origin.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import { personaOfCard } from './character-card.ts';

const texts = {
  noSuchPersona: (name: string, known: readonly string[]): Text => ({
    en: `There is no persona file "${name}". Describe the persona in words, or name one of: ${known.join(', ') || '(none)'}.`,
    zh: `没有名为“${name}”的人设文件。请直接用文字描述，或从以下选择：${known.join('、') || '（无）'}。`,
  }),
  personaTooLong: (limit: number): Text => ({
    en: `A persona can have at most ${limit} characters, since it is sent with every request. Shorten it.`,
    zh: `人设会随每次请求发送，最多 ${limit} 个字符，请缩短。`,
  }),
  personaUnreadable: (name: string): Text => ({
    en: `The persona file "${name}" is empty or is not text. Write the persona in it, and save it as UTF-8.`,
    zh: `人设文件“${name}”是空的或不是文本。请写入人设并以 UTF-8 保存。`,
  }),
  notACard: (name: string): Text => ({
    en: `"${name}" holds no character card, or its JSON is broken. Export it again as JSON or PNG. A picture loses its card when it is edited or sent as a photo.`,
    zh: `“${name}”里没有角色卡，或其 JSON 已损坏。请重新导出为 JSON 或 PNG。图片经过编辑或作为照片发送后会丢失角色卡。`,
  }),
};

const longestPersona = 8000;
/** Cards are written for role play, and most of them are longer. */
const longestCard = 16_000;
const rereadAfterMs = 5000;
const extension = /\.(md|txt|json|png)$/i;
const cardExtension = /\.(json|png)$/i;
/** A path or an address, or a few words that end as the name of a document or a picture does. */
const fileLike =
  /^([.~]*[/\\]|[a-z]:\\|https?:\/\/)\S*$|^(\S+ ){0,4}\S+\.(md|markdown|txt|json|ya?ml|charx|png|jpe?g|webp|pdf|docx?|rtf)$/i;

export const persona: Setting<string> = {
  key: 'persona',
  type: text,
  default: '',
  appliesTo: 'chats',
  level: 1,
  help: {
    en: "The bot's character: text, or the name of a file in config/personas",
    zh: '机器人的人设：一段文字，或 config/personas 中的文件名',
  },
  check: (value, { configDir }) => void readPersona(value, configDir),
};

/** The value of the setting that a content filter refused in this chat. */
export const refusedPersona = variable<string>('context.refusedPersona');

const nameOf = (file: string): string =>
  file
    .normalize()
    .toLowerCase()
    .replace(/\.(md|txt)$/, '');

/** Paths by name, which for a card includes its extension. The owner's files win over those that ship with Errand. */
export function personaFiles(configDir: string): Map<string, string> {
  const folders = [join(packageRoot, 'builtin'), configDir].map((dir) => join(dir, 'personas')).filter(existsSync);
  return new Map(
    folders.flatMap((folder) =>
      readdirSync(folder, { withFileTypes: true })
        .filter((entry) => entry.isFile() && extension.test(entry.name) && !entry.name.startsWith('.'))
        .map(({ name }) => [nameOf(name), join(folder, name)] as const),
    ),
  );
}

/** Throws a `UserError` for a value that looks like a file's name but is none. */
export function fileNamed(value: string, configDir: string): string | undefined {
  const files = personaFiles(configDir);
  const typed = value.replace(/^["'“](.*)["'”]$/, '$1').replace(/^(\.\/)?(config\/)?personas\//, '');
  const names = extension.test(typed) ? [typed] : [typed, `${typed}.json`, `${typed}.png`];
  const path = names.map((name) => files.get(nameOf(name))).find(Boolean);
  if (!path && fileLike.test(typed)) throw new UserError(texts.noSuchPersona(oneLine(value), [...files.keys()]));
  return path;
}

function noLongerThan(limit: number, words: string): string {
  if (words.length > limit) throw new UserError(texts.personaTooLong(limit));
  return words;
}

/** What a file with this content says. Its errors call it `name`. */
export function personaIn(path: string, content: Buffer, name: string): string {
  if (cardExtension.test(path)) {
    const card = personaOfCard(content, longestCard);
    if (!card) throw new UserError(texts.notACard(name));
    return noLongerThan(longestCard, card);
  }
  const words = content.toString().replace(/\r\n?/g, '\n').trim();
  if (/^$|[\0\ufffd]/.test(words)) throw new UserError(texts.personaUnreadable(name));
  return noLongerThan(longestPersona, words);
}

/** Throws a `UserError` for a persona that cannot be used. */
function readPersona(value: string, configDir: string): string {
  const path = fileNamed(value, configDir);
  return path ? personaIn(path, readFileSync(path), value) : noLongerThan(longestPersona, value);
}

/** A persona has the voice of whoever set it. The config file's is the owner's, and adds none. */
export function notePersonaOrigin({ session, settings, state }: Scope): Effect[] {
  // A fork keeps the origin that came with its parent's prompt.
  if (session.parentId) return [];
  const isStored = settings.get(persona) !== '' && settings.sourceOf(persona) !== 'global';
  const id = settings.setterOf(persona);
  const origin = isStored ? (id ? saidBy({ id }) : unknownOrigin) : undefined;
  return origin?.voices[0] === promptOrigin.get(state)?.voices[0] ? [] : [promptOrigin.set(origin)];
}

export function personaSection(core: Core): (scope: Scope) => string | undefined {
  const sections = new LRUCache<string, string>({
    max: 100,
    ttl: rereadAfterMs,
    memoMethod(value) {
      try {
        return personaPrompt(readPersona(value, core.config.dir));
      } catch (error) {
        core.log.warn(`A chat goes on without its persona. ${messageOf(error)}`);
        return '';
      }
    },
  });
  return ({ session, settings, state }) => {
    const value = session.parentId ? '' : settings.get(persona);
    return value && value !== refusedPersona.get(state) ? sections.memo(value) : undefined;
  };
}
