import type { VNode } from 'preact';
import { deadLetterPageTexts as dead } from '../../../gateway/inbound/texts.ts';
import type { DeadLetterView, FailedDelivery, HealthView } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, showDuration } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Figures, Section, View } from '../parts/layout.tsx';
import { Loaded } from '../parts/loaded.tsx';
import { Badge, showPlace, Time } from '../parts/marks.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

const { health: words } = texts;

const tones = { up: 'completed', connecting: 'waiting', down: 'error' } as const;
const databases = { sqlite: 'SQLite', postgres: 'PostgreSQL' };

const platformColumns: Column<HealthView['platforms'][number]>[] = [
  { title: words.platform, cell: ({ platform }) => <strong>{platform}</strong> },
  {
    title: words.state,
    look: 'wide',
    cell: ({ state, detail }) => (
      <>
        <Badge tone={tones[state]}>{say(vocabulary.platformStates[state])}</Badge> <span class="muted">{detail}</span>
      </>
    ),
  },
  { title: words.waiting, look: 'number', cell: ({ waiting }) => waiting },
];

const whenAndWhere: Column<Pick<FailedDelivery, 'at' | 'address'>>[] = [
  { title: texts.columns.when, cell: ({ at }) => <Time at={at} /> },
  {
    title: texts.columns.chat,
    cell: ({ address }) => (
      <>
        {showPlace(address)}
        <p class="id muted">{address.chat}</p>
      </>
    ),
  },
];

function Failure({ text, error }: Pick<FailedDelivery, 'text' | 'error'>): VNode {
  return (
    <>
      <p class="prose">{text}</p>
      <p class="small toned" data-tone="error">
        {error}
      </p>
    </>
  );
}

const failureColumns: Column<FailedDelivery>[] = [
  ...whenAndWhere,
  { title: texts.columns.what, look: 'wide', cell: (failure) => <Failure {...failure} /> },
  { cell: ({ id }) => <ActionButton label={words.retry} path={route`/deliveries/${id}/retry`} /> },
];

const deadLetterColumns: Column<DeadLetterView>[] = [
  ...whenAndWhere,
  {
    title: texts.columns.what,
    look: 'wide',
    cell: ({ kind, sender, text, error }) => (
      <>
        <p class="small muted">
          {say(dead.kinds[kind])}
          {sender && ` · ${sender.name} (${sender.id})`}
        </p>
        <Failure text={text} error={error} />
      </>
    ),
  },
  {
    cell: ({ id, canRetry }) => (
      <div class="cluster">
        {canRetry && <ActionButton label={words.retry} path={route`/dead-letters/${id}/retry`} />}
        <ActionButton label={dead.dismiss} path={route`/dead-letters/${id}/dismiss`} />
      </div>
    ),
  },
];

export function Health(): VNode {
  return (
    <View title={words.title} about={words.about}>
      <Loaded live={useLive<HealthView>('/health')}>
        {({ platforms, failures, deadLetters, database, uptimeMs, memoryBytes }) => (
          <>
            <Figures
              figures={[
                [words.uptime, showDuration(uptimeMs)],
                [words.memory, `${Math.round(memoryBytes / 2 ** 20)} MiB`],
                [words.database, databases[database]],
              ]}
            />
            <Section title={words.platforms}>
              <Table
                columns={platformColumns}
                rows={platforms}
                keyOf={(row) => row.platform}
                empty={words.noPlatforms}
              />
            </Section>
            <Section title={words.failures}>
              <Table columns={failureColumns} rows={failures} keyOf={({ id }) => id} empty={words.noFailures} />
            </Section>
            <Section title={dead.title}>
              <Table columns={deadLetterColumns} rows={deadLetters} keyOf={({ id }) => id} empty={dead.none} />
            </Section>
          </>
        )}
      </Loaded>
    </View>
  );
}
