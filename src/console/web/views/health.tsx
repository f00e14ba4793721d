import type { VNode } from 'preact';
import type { DeadLetterView, DelayedChat, FailedDelivery, HealthView } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, showDuration } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Figures, Loaded, Section, View } from '../parts/layout.tsx';
import { Badge, nameOf, showPlace, Time } from '../parts/marks.tsx';
import { type Column, Table } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

const deadLetterTexts = {
  title: { en: 'Dead letters', zh: '死信' },
  none: { en: 'Everything that arrived was handled.', zh: '收到的内容都已处理。' },
  dismiss: { en: 'Dismiss', zh: '移除' },
  kinds: {
    message: { en: 'Message', zh: '消息' },
    press: { en: 'Button press', zh: '按钮点击' },
    join: { en: 'Added to a group', zh: '被加入群组' },
    move: { en: 'Group moved', zh: '群组迁移' },
    unknown: { en: 'Unknown event', zh: '未知事件' },
    mail: { en: 'Background work', zh: '后台工作' },
  },
};

export const healthTexts = {
  title: { en: 'Health', zh: '运行状况' },
  about: { en: 'The connections, and messages that did not get through.', zh: '各平台的连接，以及没能送达的消息。' },
  uptime: { en: 'Running for', zh: '已运行' },
  memory: { en: 'Memory', zh: '内存' },
  database: { en: 'Database', zh: '数据库' },
  platforms: { en: 'Platforms', zh: '平台' },
  noPlatforms: { en: 'No platform is set up.', zh: '还没有配置平台。' },
  platform: { en: 'Platform', zh: '平台' },
  state: { en: 'State', zh: '状态' },
  waiting: { en: 'Waiting to be sent', zh: '待发送' },
  delays: { en: 'Delayed deliveries', zh: '发送受阻的消息' },
  sendsDelayed: { en: 'Sends are delayed', zh: '发送受阻' },
  noAnswer: { en: 'The platform has not answered.', zh: '平台没有响应。' },
  cause: { en: 'Cause', zh: '原因' },
  failures: { en: 'Failed deliveries', zh: '发送失败的消息' },
  noFailures: { en: 'No delivery has failed.', zh: '没有发送失败的消息。' },
  noneGivenUp: { en: 'None has been given up yet.', zh: '还没有放弃发送的消息。' },
  retry: { en: 'Retry', zh: '重试' },
};

const tones = { up: 'completed', connecting: 'waiting', down: 'error' } as const;
const databases = { sqlite: 'SQLite', postgres: 'PostgreSQL' };

const platformColumns: Column<HealthView['platforms'][number] & { isDelayed: boolean }>[] = [
  { title: healthTexts.platform, cell: ({ platform }) => <strong>{platform}</strong> },
  {
    title: healthTexts.state,
    look: 'wide',
    cell: ({ state, detail, isDelayed }) => (
      <>
        <Badge tone={tones[state]}>{say(vocabulary.platformStates[state])}</Badge>{' '}
        {isDelayed && <Badge tone="waiting">{say(healthTexts.sendsDelayed)}</Badge>} <span class="muted">{detail}</span>
      </>
    ),
  },
  { title: healthTexts.waiting, look: 'number', cell: ({ waiting }) => waiting },
];

const whenAndWhere: Column<Pick<FailedDelivery, 'at' | 'address' | 'chat'>>[] = [
  { title: texts.columns.when, cell: ({ at }) => <Time at={at} /> },
  {
    title: texts.columns.chat,
    cell: ({ address, chat }) => (
      <>
        <bdi title={address.chat}>{nameOf(chat)}</bdi>
        <p class="small muted">{showPlace(address)}</p>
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

const delayColumns: Column<DelayedChat>[] = [
  ...whenAndWhere,
  { title: healthTexts.cause, look: 'wide', cell: ({ error }) => error ?? say(healthTexts.noAnswer) },
  { title: healthTexts.waiting, look: 'number', cell: ({ waiting }) => waiting },
];

const failureColumns: Column<FailedDelivery>[] = [
  ...whenAndWhere,
  { title: texts.columns.what, look: 'wide', cell: (failure) => <Failure {...failure} /> },
  {
    cell: ({ id }) => (
      <div class="row actions">
        <ActionButton label={healthTexts.retry} path={route`/deliveries/${id}/retry`} />
        <ActionButton label={deadLetterTexts.dismiss} path={route`/deliveries/${id}/dismiss`} />
      </div>
    ),
  },
];

const deadLetterColumns: Column<DeadLetterView>[] = [
  ...whenAndWhere,
  {
    title: texts.columns.what,
    look: 'wide',
    cell: ({ kind, sender, text, error }) => (
      <>
        <p class="small muted">
          {say(deadLetterTexts.kinds[kind])}
          {sender && ` · ${sender.name} (${sender.id})`}
        </p>
        <Failure text={text} error={error} />
      </>
    ),
  },
  {
    cell: ({ id, canRetry }) => (
      <div class="row actions">
        {canRetry && <ActionButton label={healthTexts.retry} path={route`/dead-letters/${id}/retry`} />}
        <ActionButton label={deadLetterTexts.dismiss} path={route`/dead-letters/${id}/dismiss`} />
      </div>
    ),
  },
];

export function Health(): VNode {
  return (
    <View title={healthTexts.title} about={healthTexts.about}>
      <Loaded live={useLive<HealthView>('/health')}>
        {({ platforms, delays, failures, deadLetters, database, uptimeMs, memoryBytes }) => (
          <>
            <Figures
              figures={[
                [healthTexts.uptime, showDuration(uptimeMs)],
                [healthTexts.memory, `${Math.round(memoryBytes / 2 ** 20)} MiB`],
                [healthTexts.database, databases[database]],
              ]}
            />
            <Section title={healthTexts.platforms}>
              <Table
                columns={platformColumns}
                rows={platforms.map((each) => ({
                  ...each,
                  isDelayed: delays.some(({ address }) => address.platform === each.platform),
                }))}
                empty={healthTexts.noPlatforms}
              />
            </Section>
            {delays.length > 0 && (
              <Section title={healthTexts.delays}>
                <Table columns={delayColumns} rows={delays} empty={healthTexts.noFailures} />
              </Section>
            )}
            <Section title={healthTexts.failures}>
              <Table
                columns={failureColumns}
                rows={failures}
                empty={delays.length > 0 ? healthTexts.noneGivenUp : healthTexts.noFailures}
              />
            </Section>
            <Section title={deadLetterTexts.title}>
              <Table columns={deadLetterColumns} rows={deadLetters} empty={deadLetterTexts.none} />
            </Section>
          </>
        )}
      </Loaded>
    </View>
  );
}
