// What the Bot API refuses, in its own words.

export class Refusal extends Error {
  constructor(
    readonly code: number,
    description: string,
    /** `violation` marks a request that a correct bot never makes. */
    readonly extra: { violation?: boolean; parameters?: Record<string, number> } = {},
  ) {
    super(description);
  }
}

export function check(condition: unknown, description: string): asserts condition {
  if (!condition) throw new Refusal(400, `Bad Request: ${description}`, { violation: true });
}

export interface Entity {
  type: string;
  offset: number;
  length: number;
  url?: string;
  language?: string;
  user?: { id: number };
}

const endOf = (entity: Entity) => entity.offset + entity.length;
const isCode = (entity: Entity) => entity.type === 'code' || entity.type === 'pre';
const splitsPair = (text: string, index: number) => /[\udc00-\udfff]/.test(text[index] ?? '');

export function checkText(text: unknown, entities: Entity[] = [], limit = 4096) {
  check(typeof text === 'string' && text.trim() !== '', 'message text is empty');
  check(!/\p{Surrogate}/u.test(text), 'strings must be encoded in UTF-8');
  check(text.length <= limit || [...text].length <= limit, 'message is too long');
  check(entities.length <= 100, 'entities past the hundredth would be dropped');
  const data = entities.reduce((sum, entity) => sum + (entity.url ?? entity.language ?? '').length, 0);
  check(data <= 9500, 'ENTITIES_TOO_LONG');
  for (const [index, entity] of entities.entries()) {
    check(entity.offset >= 0 && entity.length > 0 && endOf(entity) <= text.length, 'entity is out of bounds');
    check(!splitsPair(text, entity.offset) && !splitsPair(text, endOf(entity)), 'entity splits a UTF-16 symbol');
    check(entity.type !== 'text_link' || URL.canParse(entity.url ?? ''), 'entity URL is invalid');
    for (const other of entities.slice(0, index)) checkPair(entity, other);
  }
}

function checkPair(a: Entity, b: Entity) {
  if (endOf(a) <= b.offset || endOf(b) <= a.offset) return;
  const contains = (outer: Entity, inner: Entity) => outer.offset <= inner.offset && endOf(inner) <= endOf(outer);
  check(contains(a, b) || contains(b, a), "can't parse entities: they overlap in part");
  check(a.type !== b.type, `can't parse entities: ${a.type} is nested`);
  const quoted = a.type === 'blockquote' || b.type === 'blockquote';
  check(quoted || !(isCode(a) || isCode(b)), "can't parse entities: a style overlaps code");
}

export function buttonsOf(markup?: { inline_keyboard: { text: string; callback_data: string }[][] }) {
  return (markup?.inline_keyboard ?? []).flat().map(({ text, callback_data: data }) => {
    check(text, 'button text is empty');
    check(data && Buffer.byteLength(data) <= 64, 'BUTTON_DATA_INVALID');
    return { label: text, data };
  });
}

export function checkCommands(commands: { command: string; description: string }[]) {
  check(commands.length <= 100, 'BOT_COMMANDS_TOO_MUCH');
  for (const { command, description } of commands) {
    check(/^[a-z0-9_]{1,32}$/.test(command), 'BOT_COMMAND_INVALID');
    check(description.length >= 1 && [...description].length <= 256, 'BOT_COMMAND_DESCRIPTION_INVALID');
  }
}

/** The mentions and commands that Telegram finds by itself in any text. */
export function detectEntities(text: string): Entity[] {
  return [...text.matchAll(/(?<![\p{L}\p{N}_])@\w{2,32}|(?<!\S)\/\w+(?:@\w+)?/gu)].map((match) => ({
    type: match[0].startsWith('@') ? 'mention' : 'bot_command',
    offset: match.index,
    length: match[0].length,
  }));
}

/** Ids, or `@handle` for a mention by name. Telegram looks for none inside code and links. */
export function pingsOf(text: string, entities: Entity[] = []): string[] {
  const opaque = entities.filter((entity) => isCode(entity) || entity.type.startsWith('text_'));
  const byName = (text.includes('@') ? detectEntities(text) : [])
    .filter(({ type }) => type === 'mention')
    .filter((found) => !opaque.some((entity) => entity.offset < endOf(found) && found.offset < endOf(entity)))
    .map((found) => text.slice(found.offset, endOf(found)));
  const byId = entities.flatMap(({ user, url }) => user?.id ?? url?.match(/^tg:\/\/user\?id=(\d+)/)?.[1] ?? []);
  return [...byId.map(String), ...byName];
}
