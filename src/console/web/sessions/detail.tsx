// One session: what it is, what can be done about it, and what has happened in it.
import type { VNode } from 'preact';
import type { SessionDetail } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say, wordFor } from '../data/language.ts';
import { goTo, linkTo } from '../data/location.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { CardTicket } from '../parts/card-ticket.tsx';
import { nameOf, SessionLink, StateBadge, showPlace } from '../parts/marks.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';
import { TimeChartSection } from './time-chart.tsx';
import { Timeline } from './timeline.tsx';
import { SubtaskBrief, WorkflowBrief } from './work.tsx';

function Actions({ session }: { session: SessionDetail }): VNode {
  const { id, kind, state, parentId, waitingFor, hasActiveChildren, cards } = session;
  const inTurn = state === 'active' || cards.some(({ sessionId }) => sessionId === id);
  const atWork = state === 'active' || waitingFor !== undefined;
  const stop = route`/tasks/${id}/stop`;
  return (
    <div class="cluster">
      {kind === 'chat' && inTurn && <ActionButton label={texts.sessions.stopTurn} path={stop} body={{ turn: true }} />}
      {(atWork || hasActiveChildren) && (
        <ActionButton label={parentId ? texts.stop : texts.sessions.stopAll} path={stop} />
      )}
      {kind !== 'workflow' && (
        <a class="button" href={linkTo('settings', id)}>
          {say(texts.settings.title)}
        </a>
      )}
      {kind === 'chat' && (
        <ActionButton
          label={texts.sessions.clear}
          path={route`/sessions/${id}/clear`}
          confirm={texts.sessions.confirmClear(nameOf(session))}
        />
      )}
      <ActionButton
        label={texts.delete}
        path={route`/sessions/${id}/delete`}
        confirm={texts.sessions[kind === 'chat' ? 'confirmDeleteChat' : 'confirmDelete'](nameOf(session))}
        onDone={() => goTo('sessions', parentId)}
      />
    </div>
  );
}

export function Detail({ session }: { session: SessionDetail }): VNode {
  const { id, kind, state, label, waitingFor, ancestors, address, model, cards, subtask, workflow } = session;
  const facts = [
    wordFor(vocabulary.kinds, kind),
    subtask?.agent,
    showPlace(address),
    model,
    state === 'active' && label,
  ];
  return (
    <>
      <header class="detail-head">
        <div>
          {ancestors.length > 0 && (
            <ol class="crumbs small">
              {ancestors.map((ancestor) => (
                <li key={ancestor.id}>
                  <SessionLink session={ancestor} />
                </li>
              ))}
            </ol>
          )}
          <div class="cluster">
            <h2>
              <bdi>{nameOf(session)}</bdi>
            </h2>
            <StateBadge state={state} waitingFor={waitingFor} />
          </div>
          <p class="small muted">
            {facts.filter(Boolean).join(' · ')} · <span class="id">{id}</span>
          </p>
        </div>
        <Actions session={session} />
      </header>
      {cards.map((card) => (
        <CardTicket key={card.id} card={card} />
      ))}
      {subtask && <SubtaskBrief id={id} subtask={subtask} />}
      {workflow && <WorkflowBrief workflow={workflow} />}
      {(session.hasChildren || workflow) && <TimeChartSection id={id} />}
      {!workflow && <Timeline id={id} />}
    </>
  );
}
