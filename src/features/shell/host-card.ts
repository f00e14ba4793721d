// The owner's card for a host that a running job wants to reach.

import { type Answer, cardId } from '../../authority/cards/card.ts';
import { indented, showPerson, subtaskLine } from '../../authority/cards/lines.ts';
import { choicesOf } from '../../authority/cards/offers.ts';
import { approvalTexts, cardTexts } from '../../authority/cards/texts.ts';
import { insertGrants } from '../../authority/grants/grants.ts';
import { network } from '../../authority/grants/needs.ts';
import { accountIn, standingOf } from '../../authority/judgement.ts';
import { failForWantOf } from '../../authority/unattended.ts';
import type { Core } from '../../core.ts';
import { defineAction, type Handler } from '../../session/actions.ts';
import { type Actor, actorKey } from '../../session/actor.ts';
import type { Session } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { type Change, topic } from '../../store/store.ts';
import { oneLine } from '../../util/strings.ts';
import { lines, type Text } from '../../util/text.ts';
import { type Job, jobById } from './records.ts';

interface Question {
  job: string;
  host: string;
  /** Those of the call that started the job. */
  actor: Actor;
  task?: string;
}

export const hostBlocked = defineAction<Question>('shell.host');
const hostAnswered = defineAction<Question & Partial<Answer>>('shell.host.answer');
/** Where nobody was asked, the choice is `unattended` or `limited`. A session stays in the process of its jobs. */
export const hostDecided = topic<Answer & { job: string }>('shell.host.decided', 'local');

const texts = {
  wants: (host: string): Text => ({ en: `▶ A command wants to connect to ${host}`, zh: `▶ 有命令想要连接 ${host}` }),
  why: {
    en: 'Why I ask: that host is not allowed yet, and the command could send it anything in the workspace.',
    zh: '询问原因：该主机尚未获准，而此命令可以把工作区中的任何内容发给它。',
  },
};

function cardText({ session }: Scope, root: Session, job: Job, { host, actor }: Question, heading: Text): Text {
  return lines(
    heading,
    cardTexts.askedBy(actor.people.map(showPerson).join(', ')),
    cardTexts.where(root.address.type, oneLine(root.name) || root.address.chat, root.address.platform),
    subtaskLine(session),
    '',
    texts.wants(host),
    `• ${indented(job.name)}`,
    '',
    texts.why,
  );
}

async function ask(core: Core, scope: Scope, question: Question): Promise<Effect[] | undefined> {
  const { session, state } = scope;
  const { host, actor } = question;
  const job = await jobById(core.store, question.job);
  if (!job) return undefined;
  const { root, unattended } = await standingOf(core, session);
  const needs = [{ tool: network, pattern: host }];
  const audience = { who: 'owner' } as const;
  const hasOwner = actor.people.some((person) => core.authority.isOwner(person));

  if (unattended || actor.unattended) {
    const describe = async (heading: Text) => ({ text: cardText(scope, root, job, question, heading) });
    const wanted = { name: `${network}(${host})`, needs, audience, escalated: !hasOwner, describe };
    const isItsTurn = state.turn !== undefined && state.turn.task === question.task;
    const failure = isItsTurn ? await failForWantOf(core, actor, wanted) : [];
    return [...failure, hostDecided({ job: job.id, choice: 'unattended' })];
  }
  if ((await core.cards.allowance(root.id, actor.people)) <= 0)
    return [hostDecided({ job: job.id, choice: 'limited' })];
  return core.cards.open(session, {
    id: cardId(session, `${job.id} ${host}`),
    kind: 'approval',
    audience,
    askers: actor.people,
    text: cardText(scope, root, job, question, approvalTexts.heading.owner),
    choices: choicesOf({ grant: needs, ...(hasOwner && { always: needs }) }),
    mail: [hostAnswered.mail(question)],
  });
}

function grantHost(core: Core, scope: Scope, { host, actor, task, choice, by }: Question & Partial<Answer>): Change[] {
  if (!by || (choice !== 'grant' && choice !== 'always')) return [];
  const { id, rootId, parentId } = scope.session;
  const holder = choice === 'always' ? { sessionId: rootId } : { sessionId: id, task: parentId ? undefined : task };
  const account = accountIn(core, actor, by);
  const askers = account ? undefined : actorKey({ people: actor.people });
  return insertGrants(scope, holder, [{ need: { tool: network, pattern: host }, giver: account ?? by, askers }]);
}

export function hostHandlers(core: Core): Handler[] {
  return [
    hostBlocked.handledBy((scope, question) => ask(core, scope, question)),
    hostAnswered.handledBy((scope, answered) => {
      const { job, choice = 'cancelled', by, text } = answered;
      return [...grantHost(core, scope, answered), hostDecided({ job, choice, by, text })];
    }),
  ];
}

/** For a job that has ended. */
export async function cancelHostCards({ cards }: Core, { session }: Scope, job: string): Promise<Change[]> {
  const open = (await cards.ofSession(session.id)).filter(({ mail }) =>
    mail.some(
      (each) => each.type === 'action' && each.handler === hostAnswered.name && (each.payload as Question).job === job,
    ),
  );
  return open.flatMap((card) => cards.close(card, { choice: 'cancelled' }));
}
