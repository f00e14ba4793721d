// A server without a reasoning parser leaves the model's thoughts at the start of its text, between tags.

const tags = ['think', 'thinking', 'thought'];

/** Separates those thoughts from the answer as text arrives, without rereading what came before. */
export class ThinkSplitter {
  thoughts = '';
  answer = '';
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
    if (this.#state === 'thinking') this.thoughts += this.#held + this.#closingTag;
    else this.answer += this.#held;
    // Some templates put the opening tag in the prompt, so only the closing one is seen.
    const end = this.thoughts ? null : /(^|\n)<\/think>\n\s*/.exec(this.answer);
    if (!end || /<think>|```/.test(this.answer.slice(0, end.index))) return;
    this.answer = this.answer.slice(end.index + end[0].length);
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
