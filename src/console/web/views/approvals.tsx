import type { VNode } from 'preact';
import type { AuditLine, GrantLine, OpenCard, Page } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, wordFor } from '../data/language.ts';
import { useLive } from '../data/live.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { CardTicket } from '../parts/card-ticket.tsx';
import { Disclosure, Empty, Loaded, Section, View } from '../parts/layout.tsx';
import { Badge, nameOf, namesOf, SessionLink, Time, type Tone } from '../parts/marks.tsx';
import { type Column, LiveTable } from '../parts/table.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

export const approvalsTexts = {
  title: { en: 'Approvals', zh: '审批' },
  about: { en: 'What runs is exactly what its card shows.', zh: '卡片上写的是什么，运行的就是什么。' },
  open: { en: 'Open cards', zh: '待处理的卡片' },
  none: { en: 'Nothing is waiting for you.', zh: '没有等你处理的事。' },
  grants: { en: 'Grants', zh: '授权' },
  noGrants: {
    en: 'What is allowed ahead on a card, for a chat, a task or a schedule, is listed here.',
    zh: '在卡片上为聊天、任务或定时任务预先允许的操作会列在这里。',
  },
  revoke: { en: 'Revoke', zh: '撤销' },
  audit: { en: 'Audit log', zh: '审计日志' },
  noAudit: { en: 'Every request and decision will be kept here.', zh: '每一次请求和决定都会记录在这里。' },
};

const tones: Readonly<Record<string, Tone>> = {
  requested: 'waiting',
  approve: 'completed',
  grant: 'completed',
  edit: 'completed',
  read: 'completed',
  always: 'completed',
  granted: 'completed',
  used: 'completed',
  answered: 'completed',
  deny: 'error',
};

/** A request is summed up by the tools that it names, and opens to the whole card. */
function Words({ detail }: { detail: string }): VNode {
  const lines = detail.split('\n');
  if (lines.length === 1) return <p class="prose">{detail}</p>;
  const tools = lines.filter((line) => line.startsWith('▶ ')).map((line) => line.slice(2));
  return (
    <Disclosure summary={tools.join(', ') || (lines[0] ?? '')}>
      <p class="prose">{detail}</p>
    </Disclosure>
  );
}

const columns: Column<AuditLine>[] = [
  { title: texts.columns.when, cell: ({ at }) => <Time at={at} /> },
  {
    title: texts.columns.event,
    cell: ({ event }) => <Badge tone={tones[event] ?? 'stopped'}>{wordFor(vocabulary.auditEvents, event)}</Badge>,
  },
  {
    title: texts.columns.who,
    cell: ({ people }) => <span title={people.map(({ id }) => id).join(', ')}>{namesOf(people)}</span>,
  },
  { title: texts.columns.chat, cell: ({ chat }) => <SessionLink session={chat} /> },
  { title: texts.columns.what, look: 'wide', cell: ({ detail, text }) => detail && <Words detail={say(text)} /> },
  { title: texts.columns.card, cell: ({ cardId }) => <span class="id muted">{cardId}</span> },
];

const grantColumns: Column<GrantLine>[] = [
  {
    title: texts.columns.what,
    look: 'wide',
    cell: ({ allows, holder }) => (
      <>
        <p class="prose">{say(allows)}</p>
        <p class="small muted">{say(holder)}</p>
      </>
    ),
  },
  { title: texts.columns.chat, cell: ({ chat }) => <SessionLink session={chat} /> },
  { title: texts.columns.who, cell: ({ giver }) => <span title={giver.id}>{nameOf(giver)}</span> },
  { title: texts.columns.when, cell: ({ createdAt }) => <Time at={createdAt} /> },
  { cell: ({ id }) => <ActionButton label={approvalsTexts.revoke} path={route`/grants/${id}/revoke`} /> },
];

export function Approvals(): VNode {
  const cards = useLive<Page<OpenCard>>('/cards');
  return (
    <View title={approvalsTexts.title} about={approvalsTexts.about}>
      <Section title={approvalsTexts.open}>
        <Loaded live={cards}>
          {({ items }) =>
            items.length === 0 ? (
              <Empty text={approvalsTexts.none} />
            ) : (
              <div class="tickets">
                {/* Oldest first, so that a new card never moves the button that one is about to press. */}
                {items.toReversed().map((card) => (
                  <CardTicket key={card.id} card={card} />
                ))}
              </div>
            )
          }
        </Loaded>
      </Section>
      <Section title={approvalsTexts.grants}>
        <LiveTable path="/grants" columns={grantColumns} empty={approvalsTexts.noGrants} />
      </Section>
      <Section title={approvalsTexts.audit}>
        <LiveTable path="/audit" columns={columns} empty={approvalsTexts.noAudit} />
      </Section>
    </View>
  );
}
