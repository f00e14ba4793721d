// Draws any form that the server describes, and shows beside each field what the server found wrong with it.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import type { Field, FindingLine, Form, PartName, Submitted } from '../../setup/shapes.ts';
import { toast } from '../data/actions.ts';
import { asFailure, request } from '../data/api.ts';
import { useKept } from '../data/kept.ts';
import { say } from '../data/language.ts';
import { stale } from '../data/live.ts';
import { Problem } from '../parts/layout.tsx';
import { withLinks } from '../parts/styled-text.tsx';
import { pageTexts } from '../texts/page.ts';
import { setupTexts as texts } from './texts.ts';

interface FieldProps {
  field: Field;
  value: string;
  problem?: Text;
  suggestions?: string[];
  onValue(value: string): void;
}

function FormField({ field, value, problem, suggestions = [], onValue }: FieldProps): VNode {
  const { label, kind, choices, example, hint, optional } = field;
  const id = useId();
  const control = {
    id,
    value,
    'aria-invalid': problem !== undefined,
    'aria-describedby': `${id}-notes`,
    onInput: (event: Event) => onValue((event.currentTarget as HTMLInputElement).value),
  };
  const typed = { ...control, placeholder: example, spellcheck: false, autocapitalize: 'off' as const };
  return (
    <div class="field">
      <p>
        <label for={id}>{say(label)}</label>
        {optional && !choices && !kind && !field.value && <span class="small muted"> {say(texts.optional)}</span>}
      </p>
      {choices && (
        <select {...control}>
          {choices.map(([choice, name]) => (
            <option key={choice} value={choice}>
              {say(name)}
            </option>
          ))}
        </select>
      )}
      {kind === 'lines' && <textarea {...typed} rows={6} />}
      {kind === 'secret' && <input {...typed} type="password" autocomplete="new-password" />}
      {!kind && !choices && <input {...typed} list={`${id}-list`} autocomplete="off" />}
      <datalist id={`${id}-list`}>
        {suggestions.map((suggestion) => (
          <option key={suggestion} value={suggestion} />
        ))}
      </datalist>
      <div id={`${id}-notes`}>
        {problem && <Problem>{say(problem)}</Problem>}
        {hint && <p class="small muted">{say(hint)}</p>}
      </div>
    </div>
  );
}

interface Props {
  part: PartName;
  form: Form;
  onSaved(findings: FindingLine[]): void;
  /** More buttons. */
  children?: ComponentChildren;
}

export function SetupForm({ part, form: { id, fields, instructions }, onSaved, children }: Props): VNode {
  const values = useKept<Record<string, string>>(`setup ${part} ${id}`, {});
  const [outcome, setOutcome] = useState<Partial<Submitted> & { failure?: Text }>({});
  const [busy, setBusy] = useState(false);
  const element = useRef<HTMLFormElement>(null);
  useEffect(() => element.current?.querySelector<HTMLElement>('[aria-invalid="true"]')?.focus(), [busy]);

  async function save(anyway: boolean): Promise<void> {
    if (busy) return;
    setBusy(true);
    setOutcome({});
    try {
      const body = JSON.stringify({ id, values: values.value, anyway });
      const answer: Submitted = await (await request(`/setup/${part}/save`, { method: 'POST', body })).json();
      if (answer.refused) return setOutcome(answer);
      values.set({});
      toast.set({ text: answer.reply, failed: false });
      stale.set('edited');
      onSaved(answer.findings ?? []);
    } catch (error) {
      setOutcome({ failure: asFailure(error).text });
    } finally {
      setBusy(false);
    }
  }

  function onSubmit(event: Event): void {
    event.preventDefault();
    void save(false);
  }

  function change(key: string, value: string): void {
    values.set({ ...values.value, [key]: value });
    // What is in the form now has not been tried.
    setOutcome(({ problems: { [key]: _, ...problems } = {}, suggestions }) => ({ problems, suggestions }));
  }

  return (
    <form ref={element} class="setup-form" onSubmit={onSubmit}>
      {instructions && <p class="prose muted">{withLinks(say(instructions))}</p>}
      {fields.map((field) => (
        <FormField
          key={field.key}
          field={field}
          value={values.value[field.key] ?? field.value ?? ''}
          problem={outcome.problems?.[field.key]}
          suggestions={outcome.suggestions?.[field.key]}
          onValue={(value) => change(field.key, value)}
        />
      ))}
      {outcome.failure && <Problem>{say(outcome.failure)}</Problem>}
      <div class="cluster">
        {fields.length > 0 && (
          <button type="submit" class="primary" aria-busy={busy}>
            {say(busy ? texts.trying : pageTexts.save)}
          </button>
        )}
        {outcome.maySaveAnyway && (
          <button type="button" onClick={() => save(true)}>
            {say(texts.anyway)}
          </button>
        )}
        {children}
      </div>
    </form>
  );
}
