import type { ComponentChildren, RenderableProps, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import type { Text } from '../../../util/text.ts';
import type { OpenCard } from '../../shapes.ts';
import { act, useAct } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { useFocusHandover } from '../data/focus.ts';
import { useKept } from '../data/kept.ts';
import { language, say, showTime } from '../data/language.ts';
import { linkTo } from '../data/location.ts';
import { pageTexts as texts } from '../texts/page.ts';
import { ActionButton } from './action-button.tsx';
import { Composer } from './composer.tsx';
import { submitOnEnter, TextField } from './inputs.tsx';

const cardTexts = {
  reason: { en: 'Reason, if you deny', zh: '拒绝的理由（可选）' },
  inWords: { en: 'Answer in your own words', zh: '用自己的话回答' },
  notYours: { en: 'Only those who were asked can answer this.', zh: '只有被问到的人才能回答。' },
  expires: (time: string): Text => ({ en: `Expires ${time}`, zh: `${time} 过期` }),
};

function Answers({ card: { id, kind, choices } }: { card: OpenCard }): VNode {
  const path = route`/cards/${id}/answer`;
  const reason = useKept(`${path} reason`, '');
  const [actOnce] = useAct();
  const answer = (choice: string, text = ''): object => ({
    choice,
    text: text.trim() || undefined,
    language: language(),
  });
  function deny(event: Event): void {
    event.preventDefault();
    if (reason.value.trim()) void actOnce(path, answer('deny', reason.value));
  }
  return (
    <div class="cluster">
      {choices.map(({ id: choice, label }) => (
        <ActionButton
          key={choice}
          label={label}
          path={path}
          body={answer(choice, choice === 'deny' ? reason.value : '')}
          primary={choice === 'approve'}
        />
      ))}
      {kind === 'question' ? (
        <Composer name={path} label={cardTexts.inWords} send={(text) => act(path, answer('text', text))} />
      ) : (
        <form class="grows reason" onSubmit={deny}>
          <TextField
            label={cardTexts.reason}
            value={reason.value}
            onValue={(text) => reason.set(text)}
            onKeyDown={submitOnEnter}
          />
        </form>
      )}
    </div>
  );
}

export function Ticket({ stub, children }: RenderableProps<{ stub: ComponentChildren }>): VNode {
  const ticket = useRef<HTMLElement>(null);
  useFocusHandover(ticket);
  return (
    <article ref={ticket} class="ticket">
      <div class="ticket-body stack">{children}</div>
      <footer class="ticket-stub stack">{stub}</footer>
    </article>
  );
}

/** An open card. Nothing of it is folded away, because what it shows is what will run. */
export function CardTicket({ card }: { card: OpenCard }): VNode {
  const [heading, ...body] = say(card.text).split('\n');
  const stub = (
    <>
      {card.answerable ? <Answers card={card} /> : <p>{say(cardTexts.notYours)}</p>}
      <p class="spread small muted">
        {say(cardTexts.expires(showTime(card.expiresAt)))}
        <a href={linkTo('sessions', card.sessionId)}>{say(texts.openSession)}</a>
      </p>
    </>
  );
  return (
    <Ticket stub={stub}>
      <h3>{heading}</h3>
      <p class="prose">{body.join('\n').trim()}</p>
      {card.attachment && <pre>{card.attachment}</pre>}
    </Ticket>
  );
}
