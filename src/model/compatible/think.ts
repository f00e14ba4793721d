// A server without a reasoning parser leaves the model's thoughts at the start of its text, between tags.
import { isQuoted } from './quoted.ts';

const tags = ['think', 'thinking', 'thought'];
const openingTag = new RegExp(`<(${tags.join('|')})>`);
/** After a space and before more of its sentence, a tag is only being talked about. */
const closingTag = new RegExp(`(?<! )</(${tags.join('|')})>|</(${tags.join('|')})>(?=\\n)`, 'g');
const mostClosingTags = 20;

/** Families of models whose templates put the opening tag in the prompt. */
export const opensThoughtsInPrompt =
  /\br1\b|qwq|think|reason|qwen-?3\.[5-9]|deepseek-?v3\.[1-9]|glm-?(z1|4\.7|[5-9])|minimax-?m|nemotron|exaone/i;

/** Separates those thoughts from the answer as text arrives, without rereading what came before. */
export class ThinkSplitter {
  thoughts = '';
  answer = '';
  wasUnopened = false;
  #state: 'start' | 'thinking' | 'answering' = 'start';
  #closingTag = '';
  /** Text that may be the first half of a tag. */
  #held = '';

  add(text: string): void {
    const unread = this.#held + text;
    this.#held = '';
    if (this.#state === 'start') this.#start(unread);
    else if (this.#state === 'thinking') this.#think(unread);
    else this.#say(unread);
  }

  end(): void {
    if (this.#state === 'thinking') this.#endUnclosed(this.thoughts + this.#held);
    else this.answer += this.#held;
    if (this.thoughts) return;
    this.#dropUnopened();
    this.#dropAfterthoughts();
  }

  /** Some models begin to think after their first words, and may never close the tag. */
  #dropAfterthoughts(): void {
    const found = /(?<=\n)<think>.*?(<\/think>\s*|$)/s.exec(this.answer);
    if (!found) return;
    const before = this.answer.slice(0, found.index);
    if (!isQuoted(before)) this.answer = (before + this.answer.slice(found.index + found[0].length)).trimEnd();
  }

  /** Some models go from their thoughts straight to a call. */
  #endUnclosed(text: string): void {
    const call = text.lastIndexOf('\n<tool_call>');
    const endsInCall = call >= 0 && text.trimEnd().endsWith('</tool_call>') && !isQuoted(text.slice(0, call + 1));
    this.thoughts = (endsInCall ? text.slice(0, call) : text) + this.#closingTag;
    if (endsInCall) this.answer = text.slice(call + 1);
  }

  /** Some templates put the opening tag in the prompt, so only the closing one is seen. */
  #dropUnopened(): void {
    for (const { 0: tag, index } of [...this.answer.matchAll(closingTag)].slice(0, mostClosingTags)) {
      const before = this.answer.slice(0, index);
      if (openingTag.test(before)) return;
      if (isQuoted(before)) continue;
      this.answer = this.answer.slice(index + tag.length).trimStart();
      this.wasUnopened = true;
      return;
    }
  }

  #start(unread: string): void {
    const text = unread.trimStart();
    const tag = tags.find((name) => text.startsWith(`<${name}>`));
    if (tag) {
      this.#state = 'thinking';
      this.#closingTag = `</${tag}>`;
      this.#think(text);
    } else if (tags.some((name) => `<${name}>`.startsWith(text))) this.#held = text;
    else {
      this.#state = 'answering';
      this.answer = text;
    }
  }

  #think(unread: string): void {
    const closing = unread.indexOf(this.#closingTag);
    if (closing < 0) {
      this.thoughts += unread.slice(0, -this.#closingTag.length);
      this.#held = unread.slice(-this.#closingTag.length);
      return;
    }
    const end = closing + this.#closingTag.length;
    this.#state = 'answering';
    this.thoughts += unread.slice(0, end);
    this.#say(unread.slice(end));
  }

  #say(unread: string): void {
    const said = this.answer ? unread : unread.trimStart();
    this.thoughts += unread.slice(0, unread.length - said.length);
    this.answer += said;
  }
}
