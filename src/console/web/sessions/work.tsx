// What a subtask or a workflow was given, and what came of it.
import type { VNode } from 'preact';
import type { SessionDetail } from '../../shapes.ts';
import { act } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { Composer } from '../parts/composer.tsx';
import { Disclosure } from '../parts/layout.tsx';
import { Time } from '../parts/marks.tsx';
import { StyledText } from '../parts/styled-text.tsx';
import { pageTexts as texts } from '../texts/page.ts';

type Work = Required<SessionDetail>;

export function SubtaskBrief({ id, subtask }: { id: string; subtask: Work['subtask'] }): VNode {
  const { task, result, reason, takesFollowUps } = subtask;
  return (
    <div class="panel brief">
      <h3 class="eyebrow">{say(texts.sessions.task)}</h3>
      <p class="prose">{task}</p>
      {(result || reason) && <h3 class="eyebrow">{say(texts.sessions.result)}</h3>}
      {result && <StyledText styled={result} />}
      {reason && <p class="problem">{reason}</p>}
      {takesFollowUps && (
        <Composer
          label={texts.sessions.followUp}
          send={(message) => act(route`/sessions/${id}/follow-up`, { message })}
        />
      )}
    </div>
  );
}

export function WorkflowBrief({ workflow }: { workflow: Work['workflow'] }): VNode {
  const { description, notes, result, script } = workflow;
  return (
    <div class="panel brief">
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
