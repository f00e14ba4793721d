// How a setting's value is read, whether it comes typed in a chat or from a config file.
import type { Json } from '../../util/json.ts';
import type { Text } from '../../util/text.ts';

export interface ValueType<Value extends Json> {
  expects: Text;
  choices?: readonly string[];
  /** Gives nothing if `raw` is not such a value. */
  parse(raw: unknown): Value | undefined;
}

/** Matches text in one pair of quotes, so not `"a" and "b"`. An apostrophe inside a word does not end the pair. */
const quoted = /^(?:["“”„]([^"“”„]*)["“”]|['‘’]((?:[^'‘’]|\b['’]\b)*)['‘’]|「([^「」]*)」)$/;

/** Removes every layer of quotes, so that a global value stays the same when the next start parses it again. */
function unquote(raw: unknown): string | undefined {
  if (typeof raw === 'object' || raw === undefined) return undefined;
  const trimmed = String(raw).trim();
  const inner = quoted.exec(trimmed)?.slice(1).join('');
  return inner === undefined ? trimmed : unquote(inner);
}

export const toggle: ValueType<boolean> = {
  expects: { en: 'on or off', zh: 'on 或 off' },
  choices: ['on', 'off'],
  parse(raw) {
    const word = unquote(raw) ?? '';
    if (/^(on|true|yes|开|是)$/i.test(word)) return true;
    return /^(off|false|no|关|否)$/i.test(word) ? false : undefined;
  },
};

export const text: ValueType<string> = {
  expects: { en: 'text ("" for none)', zh: '文字（"" 表示没有）' },
  parse: unquote,
};

export const list: ValueType<readonly string[]> = {
  expects: { en: 'a comma list ([] for none)', zh: '逗号分隔的列表（[] 表示没有）' },
  parse(raw) {
    const typed = typeof raw === 'string' ? unquote(raw)?.replace(/^\[(.*)\]$/s, '$1') : undefined;
    const items = (Array.isArray(raw) ? raw : (typed?.split(/[,，、]/) ?? [raw])).map(unquote);
    if (items.includes(undefined)) return undefined;
    return items.flatMap((item) => item || []);
  },
};

export function number(limits: { min?: number; max?: number; whole?: boolean }): ValueType<number> {
  const { min, max, whole = false } = limits;
  const range = min === undefined ? '' : max === undefined ? ` ≥ ${min}` : ` ${min}..${max}`;
  return {
    expects: { en: `a ${whole ? 'whole ' : ''}number${range}`, zh: `${whole ? '整数' : '数字'}${range}` },
    parse(raw) {
      // Where fractions are allowed, "1,000" is a thousand to some people and one to others.
      const grouped = whole ? /^[1-9]\d{0,2}(,\d{3})+$|^\d+(_\d+)+$/ : /^\d{1,3}(,\d{3}){2,}$|^\d+(_\d+)+$/;
      const digits = unquote(raw)?.replace(grouped, (all) => all.replace(/[,_]/g, ''));
      const value = /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(digits ?? '') ? Number(digits) : Number.NaN;
      const fits = Number.isFinite(value) && value >= (min ?? -Infinity) && value <= (max ?? Infinity);
      return fits && (!whole || Number.isInteger(value)) ? value : undefined;
    },
  };
}

/** With `''` among the choices, the setting can be unset. */
export function choice<const Choice extends string>(...choices: readonly Choice[]): ValueType<Choice> {
  const shown = choices.map((each) => each || '""');
  return {
    expects: { en: `one of ${shown.join(', ')}`, zh: `以下之一：${shown.join('、')}` },
    choices,
    parse: (raw) => choices.find((each) => each.toLowerCase() === unquote(raw)?.toLowerCase()),
  };
}

/** Takes a city too, as in `new york`. */
export const zone: ValueType<string> = {
  expects: { en: 'a time zone such as Europe/Paris', zh: '时区，例如 Asia/Shanghai' },
  parse(raw) {
    const timeZone = unquote(raw)?.replace(/\s+/g, '_');
    try {
      return timeZone && new Intl.DateTimeFormat('en', { timeZone }).resolvedOptions().timeZone;
    } catch {
      const ending = `/${timeZone?.toLowerCase()}`;
      return Intl.supportedValuesOf('timeZone').find((name) => name.toLowerCase().endsWith(ending));
    }
  },
};
