import type { MarkdownIt } from 'markdown-it';

/** Scripts and signs that are two columns wide, and written without spaces. */
export const cjk = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}\p{Script=Hangul}\u3000-\u303f\uff01-\uff60]/u;

/**
 * CommonMark ends a style after punctuation only if a space follows, so `**注意：**请看` would show its asterisks.
 * Beside Chinese, Japanese or Korean text, this lets a mark open or close on any side that is not white space.
 */
export function allowStylesWithoutSpaces(parser: MarkdownIt): void {
  parser.inline.State = class extends parser.inline.State {
    override scanDelims(
      start: number,
      canSplitWord: boolean,
    ): { can_open: boolean; can_close: boolean; length: number } {
      const scanned = super.scanDelims(start, canSplitWord);
      const before = this.src[start - 1] ?? ' ';
      const after = this.src[start + scanned.length] ?? ' ';
      if (!canSplitWord || !cjk.test(before + after)) return scanned;
      return { length: scanned.length, can_open: /\S/.test(after), can_close: /\S/.test(before) };
    }
  };
}
