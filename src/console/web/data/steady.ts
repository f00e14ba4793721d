// A press counts only on a button that has stood still for long enough to have been seen.
// Otherwise the second half of a double press would answer whichever card took the place of the first.
import type { RefObject } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Cell } from './cell.ts';

const settleMs = 600;

/** Set when a button has acted. Its list is about to change, which can scroll the page without moving anything in it. */
export const acted = new Cell<null>(null);

/** Where it lies in the page, however that is scrolled. */
function placeOf(element: Element | null): string {
  if (!(element instanceof HTMLElement)) return '';
  return `${element.offsetLeft},${element.offsetTop} ${placeOf(element.offsetParent)}`;
}

/** The returned function gives false for a moment after the button appears, moves or gets another `purpose`, and after any button has acted. */
export function useSteady(button: RefObject<HTMLElement | null>, purpose: string): () => boolean {
  const [, redraw] = useState(false);
  const last = useRef<{ steady?: boolean; look?: string; timer?: ReturnType<typeof setTimeout> }>({}).current;
  function setSteady(steady: boolean): void {
    last.steady = steady;
    redraw(steady);
  }
  function unsettle(): void {
    setSteady(false);
    clearTimeout(last.timer);
    last.timer = setTimeout(() => setSteady(true), settleMs);
  }
  useLayoutEffect(() => {
    const look = `${purpose} ${placeOf(button.current)}`;
    if (look !== last.look) unsettle();
    last.look = look;
  });
  useEffect(() => acted.watch(unsettle), []);
  return () => last.steady === true;
}

/** The later clicks of a double or triple click. */
export const isRepeat = ({ detail }: MouseEvent): boolean => detail > 1;

/** A key that is held down presses a button once. */
export function ignoreHeldKey(event: KeyboardEvent): void {
  if (event.repeat && event.key === 'Enter') event.preventDefault();
}
