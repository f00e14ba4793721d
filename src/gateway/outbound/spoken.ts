// What people see of a model's text. Models copy the marks that Errand uses with them, and those are taken out.

import { silence } from '../prompts.ts';

const code = '```[^]*?(?:```|$(?![^]))|`[^`\\n]*`';
const attributes = '((?: [a-zA-Z]+="[^"<>\\n]*")+)';
const untilClosed = (tag: string): string => `([^]*?)(?:</${tag}>|$(?![^]))`;
/** A frame that begins a line, with an attribute that only Errand gives it. Code is matched so that it is passed over. */
const frames = new RegExp(
  `${code}|^ *<(message|notice|quote)(?=[^<>\\n]* (?:from|own|time|type)="| id="\\w+:)${attributes}>${untilClosed('\\1')}`,
  'gm',
);
const bareFrame = /^<message>([^<]*)(?:<\/message>)?$/;

function withoutFrames(text: string): string {
  if (!text.includes('<')) return text;
  const replace = (keepsEchoes: boolean): string =>
    text
      .replace(frames, (whole, tag?: string, given = '', inner = '') => {
        if (!tag) return whole;
        // A message that names no account is the model's own answer, dressed like its input.
        const isEcho = tag !== 'message' || / id="\w+:/.test(given);
        return isEcho && !keepsEchoes ? '' : inner.replace(/^\s*<quote[ >][\s\S]*?<\/quote>/, '').trim();
      })
      .trim();
  const rest = replace(false) || replace(true);
  return rest.replace(bareFrame, '$1').replace(/^([^<]*)<\/message>$/, '$1');
}

const marks = '[*_`]{0,3}';
const token = `${marks}${silence}${marks}[.。]?${marks}`;
const silences = [
  `^${token}(?: *\\n|$)`,
  // At the end of a sentence or in code, it is being talked about.
  `(?<=[\\n.!?。！？] {0,3})${token}$`,
  `(?<![\\w\`"'“])\\*{0,2}${silence}\\*{0,2}$`,
].map((pattern) => new RegExp(pattern));

/** Whether the model asked for silence, with or without other words. */
export const asksForSilence = (text: string): boolean => silences.some((pattern) => pattern.test(text.trim()));

/** Returns the part of the model's text that people see, which is nothing if it chose to stay silent. */
export function spoken(text: string): string {
  const words = withoutFrames(text.trim()).trim();
  if (!words.includes(silence)) return words;
  return silences.reduce((rest, pattern) => rest.replace(pattern, '').trim(), words);
}

const unfinishedTag = /(?:^ *<[a-z]*(?: [^<>\n]*)?|<\/?[a-z]*)$(?![\s\S])/m;

/** The same for a reply that is still being written, whose end may be the start of something that is taken out. */
export function spokenSoFar(text: string): string {
  const cut = text.replace(unfinishedTag, '');
  const [tail = '', word = ''] = /(?<![^\s.!?。！？])[*_`]{0,3}([A-Z_]{0,8})$/.exec(cut) ?? [];
  return spoken(silence.startsWith(word) ? cut.slice(0, cut.length - tail.length) : cut);
}
