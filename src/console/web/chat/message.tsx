import type { ComponentChildren, VNode } from 'preact';
import type { Line, Named, WindowName } from '../../shapes.ts';
import { download } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import logo from '../logo.svg';
import { ActionButton } from '../parts/action-button.tsx';
import { Icon } from '../parts/icon.tsx';
import { Avatar, Time } from '../parts/marks.tsx';
import { StyledText } from '../parts/styled-text.tsx';
import { pageTexts as texts } from '../texts/page.ts';

export const botName = 'Errand';

/** Without a sender, it is the bot's. */
export function Bubble({
  sender,
  head,
  children,
}: {
  sender?: Named;
  head?: ComponentChildren;
  children: ComponentChildren;
}): VNode {
  return (
    <li class="message">
      {sender ? <Avatar person={sender} /> : <img class="avatar" src={logo} alt="" />}
      <div>
        <header>
          <bdi>{sender?.name ?? botName}</bdi>
          {head}
        </header>
        {children}
      </div>
    </li>
  );
}

interface Props {
  window: WindowName;
  line: Line;
  /** Whoever presses its buttons. */
  speakerId?: string;
  onQuote(): void;
}

export function Message({ window, line, speakerId, onQuote }: Props): VNode {
  const { id, at, sender, text, quote, mention, file, buttons = [] } = line;
  const head = (
    <>
      <Time at={at} />
      <button type="button" class="quiet square" aria-label={say(texts.chat.quote)} onClick={onQuote}>
        <Icon name="reply" />
      </button>
    </>
  );
  const body = (
    <>
      {quote && <blockquote class="clipped small">{`${quote.name ?? botName}: ${quote.text}`}</blockquote>}
      {mention && <bdi class="mention">@{mention}</bdi>}
      <StyledText styled={text} />
      {file && (
        <button type="button" onClick={() => download(route`/windows/${window}/files/${id}`, file)}>
          <Icon name="file" />
          {file}
        </button>
      )}
    </>
  );
  return (
    <Bubble sender={sender} head={head}>
      {buttons.length === 0 ? (
        body
      ) : (
        <article class="ticket">
          <div class="ticket-body">{body}</div>
          <footer class="ticket-stub">
            <div class="cluster">
              {buttons.map(({ label, data }) => (
                <ActionButton
                  key={data}
                  label={label}
                  path={route`/windows/${window}/press`}
                  body={{ line: id, data, as: speakerId }}
                  primary={data.endsWith(':approve')}
                />
              ))}
            </div>
          </footer>
        </article>
      )}
    </Bubble>
  );
}
