// What Discord accepts, and how its clients show it.

export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly code: number,
    message: string,
    /** The bot broke a rule, as opposed to meeting a state of the world, such as a blocked DM. */
    readonly violation = false,
  ) {
    super(message);
  }
}

export function must(condition: unknown, rule: string): asserts condition {
  if (!condition) throw new Refusal(400, 50035, `Invalid Form Body: ${rule}`, true);
}

export interface MessageBody {
  content?: string;
  nonce?: string;
  enforce_nonce?: boolean;
  flags?: number;
  allowed_mentions?: { parse?: string[]; users?: string[]; replied_user?: boolean };
  message_reference?: { message_id: string; fail_if_not_exists?: boolean };
  components?: { type: number; components: { type: number; label: string; custom_id: string }[] }[];
}

export function checkMessage(body: MessageBody, file?: { content: Buffer }) {
  if (file && file.content.length > 10 * 1024 * 1024) throw new Refusal(413, 40005, 'Request entity too large');
  const { content = '', nonce = '', components = [] } = body;
  if (!content.trim() && !file && !components.length) {
    throw new Refusal(400, 50006, 'Cannot send an empty message', true);
  }
  must(content.length <= 2000, 'content must be 2000 or fewer in length');
  must(nonce.length <= 25, 'nonce must be 25 or fewer in length');
  must(components.length <= 5, 'at most five rows');
  for (const row of components) must(row.components.length >= 1 && row.components.length <= 5, '1 to 5 buttons a row');
  const buttons = components.flatMap((row) => row.components);
  must(new Set(buttons.map((button) => button.custom_id)).size === buttons.length, 'custom_id is duplicated');
  for (const { label, custom_id } of buttons) {
    must(label.length >= 1 && label.length <= 80, 'label must be 1 to 80 in length');
    must(custom_id.length >= 1 && custom_id.length <= 100, 'custom_id must be 1 to 100 in length');
  }
}

/** Neither backslashes nor code stop a ping here: only `allowed_mentions` does. */
export function pingsOf({ content = '', allowed_mentions: allowed }: MessageBody, quotedAuthor?: string) {
  const parse = allowed ? (allowed.parse ?? []) : ['users', 'roles', 'everyone'];
  const ids = (pattern: RegExp) => [...content.matchAll(pattern)].map(([, id = '']) => id);
  return [
    ...(parse.includes('everyone') && /@(everyone|here)/.test(content) ? ['everyone'] : []),
    ...(parse.includes('roles') ? ids(/<@&(\d+)>/g) : []),
    ...ids(/<@!?(\d+)>/g).filter((id) => parse.includes('users') || allowed?.users?.includes(id)),
    ...(quotedAuthor && (!allowed || allowed.replied_user) ? [quotedAuthor] : []),
  ];
}

/** Roughly what a reader sees: escapes, code marks and emphasis are gone, and mentions are names. */
export function displayed(content: string, nameOf: (id: string) => string) {
  return content
    .replace(
      /\\([^\w\s]|_)|```(?:[\w+#-]*\n)?([\s\S]*?)\n?```|`` ?(.+?) ?``|`([^`]+)`|<(https?:[^\s>]+)>|<@!?(\d+)>|\*+|__|~~/g,
      (_all, escaped, block, wide, code, url, id) =>
        escaped ?? block ?? wide ?? code ?? url ?? (id ? `@${nameOf(id)}` : ''),
    )
    .replaceAll('\u200b', '');
}

export interface CommandShape {
  name: string;
  description: string;
  type?: number;
  autocomplete?: boolean;
  description_localizations?: Record<string, string>;
  options?: CommandShape[];
}

export function checkCommands(commands: CommandShape[], most = 100) {
  must(commands.length <= most, `at most ${most} commands or options`);
  must(new Set(commands.map(({ name }) => name)).size === commands.length, 'names must be unique');
  for (const { name, description, description_localizations = {}, options = [] } of commands) {
    must(/^[a-z0-9_'-]{1,32}$/.test(name), `"${name}" is not a legal name`);
    for (const text of [description, ...Object.values(description_localizations)]) {
      must(text.length >= 1 && text.length <= 100, `the description of ${name} must be 1 to 100 in length`);
    }
    must(new Set(options.map(({ type }) => type === 1)).size <= 1, `${name} mixes subcommands and options`);
    checkCommands(options, 25);
  }
}
