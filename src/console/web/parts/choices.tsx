import type { ComponentChildren, VNode } from 'preact';
import { useId } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import { say } from '../data/language.ts';

interface Props<Value> {
  label: Text;
  options: readonly (readonly [value: Value, shown: ComponentChildren])[];
  value: Value | undefined;
  onChange(value: Value): void;
}

/** Radio buttons that look like a row of chips. */
export function Choices<Value extends string>({ label, options, value, onChange }: Props<Value>): VNode {
  const name = useId();
  return (
    <div class="choices" role="radiogroup" aria-label={say(label)}>
      {options.map(([option, shown]) => (
        <label key={option}>
          <input type="radio" name={name} checked={option === value} onChange={() => onChange(option)} />
          {shown}
        </label>
      ))}
    </div>
  );
}
