// One part of the set-up: what it has, and the ways to add more.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { FindingLine, PartName, PartView } from '../../setup/shapes.ts';
import { say } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Icon } from '../parts/icon.tsx';
import { Choices } from '../parts/inputs.tsx';
import { Empty, Loaded, Section } from '../parts/layout.tsx';
import { Findings } from './findings.tsx';
import { SetupForm } from './form.tsx';
import { setupTexts as texts } from './texts.ts';

interface Props {
  part: PartName;
  items: PartView['items'];
  onSaved(findings: FindingLine[]): void;
}

export function Adding({ part, items, onSaved }: Props): VNode | undefined {
  const [chosen, choose] = useState<string>();
  const offered = items.filter(({ isNew }) => isNew);
  const form = offered.find(({ id }) => id === chosen) ?? offered[0];
  const options = offered.map(({ id, title }) => [id, say(title)] as const);
  return (
    form && (
      <div class="adding panel">
        {offered.length > 1 ? (
          <Choices label={texts.kind} options={options} value={form.id} onChange={choose} />
        ) : (
          <h3>{say(form.title)}</h3>
        )}
        <SetupForm key={form.id} part={part} form={form} onSaved={onSaved} />
      </div>
    )
  );
}

function Present({ part, items, onSaved }: Props): VNode {
  const present = items.filter(({ isNew }) => !isNew);
  if (present.length === 0) return <Empty text={texts.none} />;
  return (
    <div class="panel">
      {present.map((form) => (
        <details key={form.id} class="setup-item">
          <summary>
            <Icon name="chevron" />
            <strong>{say(form.title)}</strong>
            <span class={form.problem ? 'toned' : 'muted'} data-tone={form.problem && 'error'}>
              {say(form.problem ?? form.detail ?? '')}
            </span>
          </summary>
          <SetupForm part={part} form={form} onSaved={onSaved}>
            {form.isRemovable && (
              <ActionButton
                label={texts.remove}
                path={`/setup/${part}/remove`}
                body={{ id: form.id }}
                confirm={texts.confirmRemove(say(form.title))}
              />
            )}
          </SetupForm>
        </details>
      ))}
    </div>
  );
}

export function Part({ part }: { part: PartName }): VNode {
  const [findings, setFindings] = useState<FindingLine[]>([]);
  const readsFiles = ['skills', 'agents', 'personas'].includes(part);
  return (
    <Loaded live={useLive<PartView>(`/setup/${part}`, readsFiles ? 'costly' : 'all')}>
      {({ items }) => (
        <>
          <Section title={texts.present}>
            <Present part={part} items={items} onSaved={setFindings} />
            <Findings findings={findings} />
          </Section>
          {items.some(({ isNew }) => isNew) && (
            <Section title={texts.add}>
              <Adding part={part} items={items} onSaved={setFindings} />
            </Section>
          )}
        </>
      )}
    </Loaded>
  );
}
