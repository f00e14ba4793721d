// Reading, paging and editing text.
import { UserError } from '../../util/errors.ts';
import { secretMask } from '../../util/secrets.ts';
import { readInside, type Workspace } from './paths.ts';
import { maskedSecret, pathProblems } from './prompts.ts';

export const maxFileBytes = 16 * 2 ** 20;
/** Even at three bytes each, a page is short enough to reach the model whole. */
export const pageChars = 10_000;

export async function readText(workspace: Workspace, path: string): Promise<string> {
  const bytes = await readInside(workspace, path, maxFileBytes);
  if (bytes.subarray(0, 8192).includes(0))
    throw new UserError(`${path} is binary or UTF-16 (${bytes.length} bytes), not UTF-8 text.`);
  return new TextDecoder().decode(bytes);
}

function linesOf(text: string): string[] {
  // Splitting at a plain string is several times faster.
  const lines = text.split(text.includes('\r') ? /\r?\n/ : '\n');
  if (lines.at(-1) === '') lines.pop();
  return lines;
}

/** The first of `rows` that fit on a page, and always one. */
export function fitting(rows: readonly string[]): string[] {
  let chars = 0;
  const over = rows.findIndex((row) => {
    chars += row.length + 1;
    return chars > pageChars;
  });
  return rows.slice(0, over < 0 ? rows.length : Math.max(over, 1));
}

/** Lines and columns count from 1. */
interface Range {
  offset?: number;
  limit?: number;
  column?: number;
}

const moreLines = (total: number, offset: number, column?: number): string =>
  `[${total} lines in all. Continue with offset ${offset}${column ? ` and column ${column}` : ''}.]`;

/** Numbered lines, and how to ask for the rest. A line longer than a page is continued by column. */
export function pageOf(text: string, { offset = 1, limit = pageChars, column = 1 }: Range): string {
  const lines = linesOf(text);
  if (lines.length === 0) return '(empty)';
  const first = lines[offset - 1]?.slice(column - 1);
  if (first === undefined) throw new UserError(`The file has only ${lines.length} lines.`);
  if (first.length > pageChars) {
    const part = first.slice(0, pageChars).replace(/[\ud800-\udbff]$/, '');
    return `${offset}\t${part}\n${moreLines(lines.length, offset, column + part.length)}`;
  }
  const wanted = [first, ...lines.slice(offset, offset - 1 + Math.min(limit, pageChars))];
  const rows = fitting(wanted.map((line, index) => `${offset + index}\t${line}`));
  const next = offset + rows.length;
  return [...rows, ...(next <= lines.length ? [moreLines(lines.length, next)] : [])].join('\n');
}

interface Edit {
  old_text: string;
  new_text: string;
  replace_all?: boolean;
}

/** Pages show no carriage returns, so an edit takes on the line ends of the text that it replaces. */
export function applyEdit(text: string, edit: Edit): { text: string; count: number } {
  const withCrlf = (part: string): string => part.replace(/\r?\n/g, '\r\n');
  const crlf = text.includes('\r\n') && text.includes(withCrlf(edit.old_text));
  const kept = text.split(crlf ? withCrlf(edit.old_text) : edit.old_text);
  const count = kept.length - 1;
  // A file may hold the mask's own words, and then they are ordinary text.
  const masked = edit.old_text.includes(secretMask) ? count === 0 : edit.new_text.includes(secretMask);
  if (masked) throw new UserError(maskedSecret);
  if (count === 0) throw new UserError('old_text is not in the file. Read the file again and copy the text exactly.');
  if (count > 1 && !edit.replace_all)
    throw new UserError(`old_text occurs ${count} times. Include more of its surroundings, or set replace_all.`);
  const replacement = crlf ? withCrlf(edit.new_text) : edit.new_text;
  if (text.length + count * (replacement.length - edit.old_text.length) > maxFileBytes)
    throw new UserError(pathProblems.tooLarge('The edited file', maxFileBytes));
  return { text: kept.join(replacement), count };
}
