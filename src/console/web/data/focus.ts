import type { RefObject } from 'preact';
import { useLayoutEffect } from 'preact/hooks';

/** A phone's keyboard would cover half the screen, so there a field takes the focus only when it is touched. */
export const hasKeyboard = (): boolean => matchMedia('(pointer: fine)').matches;

/** If the element goes while it holds the focus, that passes to its chat's field, or else to the region round it. */
export function useFocusHandover(ref: RefObject<HTMLElement | null>): void {
  useLayoutEffect(() => {
    const element = ref.current;
    return () => {
      if (!element?.contains(document.activeElement)) return;
      const field = hasKeyboard() ? element.closest('.window')?.querySelector('textarea') : undefined;
      (field ?? element.closest<HTMLElement>('[tabindex]'))?.focus({ preventScroll: true });
    };
  }, []);
}
