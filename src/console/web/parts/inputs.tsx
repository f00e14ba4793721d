// The fields in which the owner types and chooses.
import type { ComponentChildren, ComponentProps, VNode } from 'preact';
import { useId } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import { say } from '../data/language.ts';

type FieldProps<Tag extends 'input' | 'textarea' | 'select'> = ComponentProps<Tag> & {
  label: Text | string;
  onValue(value: string): void;
};

/** The label is also its placeholder, unless it is given another. */
export function TextField({ label, onValue, ...input }: FieldProps<'input'>): VNode {
  const name = say(label);
  return (
    <input aria-label={name} placeholder={name} onInput={(event) => onValue(event.currentTarget.value)} {...input} />
  );
}

/** Grows with its text. Enter submits its form. */
export function TextArea({ label, onValue, ...area }: FieldProps<'textarea'>): VNode {
  const name = say(label);
  return (
    <textarea
      rows={1}
      aria-label={name}
      placeholder={name}
      onInput={(event) => onValue(event.currentTarget.value)}
      onKeyDown={submitOnEnter}
      {...area}
    />
  );
}

export function Select({ label, onValue, ...select }: FieldProps<'select'>): VNode {
  return <select aria-label={say(label)} onChange={(event) => onValue(event.currentTarget.value)} {...select} />;
}

interface ChoicesProps<Value> {
  label: Text;
  options: readonly (readonly [value: Value, shown: ComponentChildren])[];
  value: Value | undefined;
  onChange(value: Value): void;
}

/** Radio buttons that look like a row of chips. */
export function Choices<Value extends string>({ label, options, value, onChange }: ChoicesProps<Value>): VNode {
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

/** Shift+Enter still begins a new line. */
export function submitOnEnter(event: KeyboardEvent): void {
  // In an input method, Enter picks a word. Safari tells of that by the key code alone.
  if (event.key !== 'Enter' || event.shiftKey || event.isComposing || event.keyCode === 229) return;
  event.preventDefault();
  (event.currentTarget as HTMLTextAreaElement).form?.requestSubmit();
}
