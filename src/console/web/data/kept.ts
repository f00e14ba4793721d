// What the owner has typed or picked, and finds again when she comes back from another screen.
import { Cell, useCell } from './cell.ts';

const cells = new Map<string, unknown>();

/** The cell with this key, which lasts as long as the page. */
export function useKept<Value>(key: string, initial: Value): Cell<Value> {
  const cell = (cells.get(key) ?? new Cell(initial)) as Cell<Value>;
  cells.set(key, cell);
  useCell(cell);
  return cell;
}
