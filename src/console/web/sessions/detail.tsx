// One session's page: what it was given, what came of it, and what the owner can do to it.
import type { VNode } from 'preact';
import type { SessionDetail } from '../../shapes.ts';
import { act } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say, wordFor } from '../data/language.ts';
import { goTo, linkTo } from '../data/location.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { CardTicket } from '../parts/card-ticket.tsx';
import { Composer } from '../parts/composer.tsx';
import { Disclosure } from '../parts/layout.tsx';
import { nameOf, SessionLink, StateBadge, showPlace, Time } from '../parts/marks.tsx';
import { StyledText, withLinks } from '../parts/styled-text.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';
import { TimeChartSection } from './time-chart.tsx';
import { Timeline } from './timeline.tsx';

type Work = Required<SessionDetail>;

function SubtaskBrief({ id, subtask }: { id: string; subtask: Work['subtask'] }): VNode {
  const { task, result, why, takesFollowUps } = subtask;
  return (
    <div class="panel brief stack">
      <h3 class="eyebrow">{say(texts.sessions.task)}</h3>
      <p class="prose">{withLinks(task)}</p>
      {(result || why) && <h3 class="eyebrow">{say(texts.sessions.result)}</h3>}
      {result && <StyledText styled={result} />}
      {why && <p class="problem">{say(why)}</p>}
      {takesFollowUps && (
        <Composer
          name={id}
          label={texts.sessions.followUp}
          send={(message) => act(route`/sessions/${id}/follow-up`, { message })}
        />
      )}
    </div>
  );
}

function WorkflowBrief({ workflow }: { workflow: Work['workflow'] }): VNode {
  const { description, notes, result, script } = workflow;
  return (
    <div class="panel brief stack">
      {description && <p class="prose">{description}</p>}
      {notes.length > 0 && (
        <ol>
          {notes.map(({ at, text }, index) => (
            <li key={index} class="prose">
              <Time at={at} /> {text}
            </li>
          ))}
        </ol>
      )}
      {result && <h3 class="eyebrow">{say(texts.sessions.result)}</h3>}
      {result && <pre>{result}</pre>}
      <Disclosure summary={texts.sessions.script}>
        <pre>{script}</pre>
      </Disclosure>
    </div>
  );
}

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
  const { id, kind, state, label, ancestors, address, model, cards, subtask, workflow } = session;
  const facts = [
    wordFor(vocabulary.kinds, kind),
    subtask?.agent,
    showPlace(address),
    model,
    state === 'active' && label,
  ];
  return (
    <>
      <header class="detail-head spread">
        <div>
          {ancestors.length > 0 && (
            <ol class="crumbs small muted">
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
            <StateBadge {...session} />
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
