// Reads a character card of SillyTavern and its kin, version 1 to 3, as the text of a persona.
import * as z from 'zod';
import { parseJson } from '../../util/json.ts';

const words = z.string().trim().catch('');

const loreEntry = z.object({ content: words, constant: z.boolean().catch(false), enabled: z.boolean().catch(true) });

/** The creator's notes and tags are for people, so they are not read. */
const character = z.object({
  name: z.string().trim().min(1),
  nickname: words,
  description: words,
  personality: words,
  scenario: words,
  first_mes: words,
  mes_example: words,
  system_prompt: words,
  post_history_instructions: words,
  character_book: z.object({ entries: z.array(loreEntry) }).catch({ entries: [] }),
});

/** Version 1 has the fields at the top. */
const card = z.union([z.object({ data: character }).transform(({ data }) => data), character]);

/** A picture holds its card as Base64 in a text chunk: `ccv3` for version 3, and `chara` for those before. */
function jsonInPng(png: Buffer): string {
  const chunks = new Map<string, string>();
  // After the signature, each chunk is a length, a type, the data and a checksum.
  for (let at = 8; at + 8 <= png.length; at += png.readUInt32BE(at) + 12) {
    if (png.toString('latin1', at + 4, at + 8) !== 'tEXt') continue;
    const [keyword = '', text = ''] = png.toString('latin1', at + 8, at + 8 + png.readUInt32BE(at)).split('\0', 2);
    chunks.set(keyword.toLowerCase(), text);
  }
  return Buffer.from(chunks.get('ccv3') ?? chunks.get('chara') ?? '', 'base64').toString();
}

function fillIn(text: string, name: string): string {
  return text
    .replace(/\{\{char\}\}|<(bot|char)>/gi, () => name)
    .replace(/\{\{user\}\}|<user>/gi, 'the user')
    .replace(/\{\{(original|\/\/[^{}]*)\}\}|<start>/gi, '')
    .replace(/\r\n?/g, '\n')
    .trim();
}

/** Nothing if the file holds no card. The greeting, lore and examples are each added only if they fit in `length`. */
export function personaOfCard(file: Buffer, length: number): string | undefined {
  const json = file.toString('latin1', 1, 4) === 'PNG' ? jsonInPng(file) : new TextDecoder().decode(file);
  const { data } = card.safeParse(parseJson(json));
  if (!data || json.includes('\ufffd')) return undefined;
  const part = (text: string, label = ''): string[] => {
    const filled = fillIn(text, data.nickname || data.name);
    return filled ? [`${label}${filled}`] : [];
  };
  const essentials = [
    ...part(data.system_prompt),
    ...part(data.description),
    ...part(data.personality, 'Personality: '),
    ...part(data.scenario, 'Scenario: '),
    ...part(data.post_history_instructions),
  ];
  const lore = data.character_book.entries.filter(({ constant, enabled }) => constant && enabled);
  const extras = [
    ...part(data.first_mes, 'How you greet someone:\n'),
    ...lore.flatMap(({ content }) => part(content)),
    ...part(data.mes_example, 'Examples of how you talk:\n'),
  ];
  // Any JSON file may have a name.
  if (essentials.length + extras.length === 0) return undefined;
  return extras.reduce(
    (text, extra) => (text.length + extra.length + 2 <= length ? `${text}\n\n${extra}` : text),
    [`You are ${data.name}.`, ...essentials].join('\n\n'),
  );
}
