// A value that lives outside any component, and redraws those that use it.
import { useLayoutEffect, useState } from 'preact/hooks';

export class Cell<Value> {
  #value: Value;
  readonly #watchers = new Set<(value: Value) => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    this.#value = value;
    for (const watcher of this.#watchers) watcher(value);
  }

  /** Gives the function that stops watching. */
  watch(watcher: (value: Value) => void): () => void {
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }
}

export function useCell<Value>(cell: Cell<Value>): Value {
  const [, redraw] = useState(cell.value);
  useLayoutEffect(() => cell.watch(redraw), [cell]);
  return cell.value;
}

/** One of a few choices, which this browser remembers. Undefined until one is made. */
export function remembered<Choice extends string>(name: string, choices: readonly Choice[]): Cell<Choice | undefined> {
  const key = `errand.${name}`;
  const cell = new Cell(choices.find((choice) => choice === localStorage.getItem(key)));
  cell.watch((choice) => (choice ? localStorage.setItem(key, choice) : localStorage.removeItem(key)));
  return cell;
}
