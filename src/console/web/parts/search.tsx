import type { VNode } from 'preact';
import type { Text } from '../../../util/text.ts';
import { say } from '../data/language.ts';

export function Search({ label, onSearch }: { label: Text; onSearch(words: string): void }): VNode {
  return (
    <input
      type="search"
      aria-label={say(label)}
      placeholder={say(label)}
      onInput={({ currentTarget }) => onSearch(currentTarget.value.trim())}
    />
  );
}
