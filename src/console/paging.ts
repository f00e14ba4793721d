// A page starts from a key and never from an offset, so a late page is as cheap to read as the first.
import type { Page } from './shapes.ts';

export const pageSize = 40;
/** Reading one extra row shows whether there is a next page. */
export const rowsToRead = pageSize + 1;

export interface Cursor {
  before: number;
  /** Orders the rows that share a number. */
  id: string;
}

export const cursorPattern = /^(\d{1,15})(?:~(\w+))?$/;

export function readCursor(cursor = ''): Cursor {
  const [, before = Number.MAX_SAFE_INTEGER, id = ''] = cursorPattern.exec(cursor) ?? [];
  return { before: Number(before), id };
}

export function toPage<Row>(rows: readonly Row[], keyOf: (row: Row) => readonly (string | number)[]): Page<Row> {
  const items = rows.slice(0, pageSize);
  const last = rows.length > pageSize ? items.at(-1) : undefined;
  return { items, next: last && keyOf(last).join('~') };
}
