// No platform shows tables, so they become aligned text for a code block.
import { cjk } from './cjk.ts';

// One long cell must not widen every row.
const widestPadding = 32;

const wide = new RegExp(`${cjk.source}|\\p{Emoji_Presentation}`, 'gu');

function widthOf(cell: string): number {
  return [...cell].length + (cell.match(wide)?.length ?? 0);
}

export function layOutTable([head = [], ...body]: string[][]): string {
  const widths = head.map((title, column) =>
    Math.min(
      widestPadding,
      body.reduce((widest, row) => Math.max(widest, widthOf(row[column] ?? '')), widthOf(title)),
    ),
  );
  const pad = (cell: string, column: number): string =>
    cell + ' '.repeat(Math.max(0, (widths[column] ?? 0) - widthOf(cell)));
  const rule = widths.map((width) => '-'.repeat(width));
  return [head, rule, ...body].map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}
