// What the owner has typed or picked, and finds again when she comes back from another screen.
import { parseJson } from '../../../util/json.ts';
import { Cell, useCell } from './cell.ts';

const cells = new Map<string, unknown>();

/** Words and choices also outlast a reload of the tab. Objects do not, since they hold files or secrets. */
function newCell<Value>(key: string, initial: Value): Cell<Value> {
  if (typeof initial === 'object') return new Cell<Value>(initial);
  const name = `errand.${key}`;
  const cell = new Cell((parseJson(sessionStorage.getItem(name) ?? '') ?? initial) as Value);
  cell.watch((value) => {
    sessionStorage.removeItem(name);
    try {
      if (value !== initial) sessionStorage.setItem(name, JSON.stringify(value));
    } catch {
      // A paste that is too large for the storage is still kept on the page.
    }
  });
  return cell;
}

/** The cell with this key, which every screen finds again. */
export function useKept<Value>(key: string, initial: Value): Cell<Value> {
  const cell = (cells.get(key) ?? newCell(key, initial)) as Cell<Value>;
  cells.set(key, cell);
  useCell(cell);
  return cell;
}
