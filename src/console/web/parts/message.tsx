// The lines of a chat's transcript.
import type { RenderableProps, VNode } from 'preact';
import type { Line, Named, WindowName, WindowView } from '../../shapes.ts';
import { download } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { language, say } from '../data/language.ts';
import logo from '../logo.svg';
import { pageTexts as texts } from '../texts/page.ts';
import { ActionButton } from './action-button.tsx';
import { Ticket } from './card-ticket.tsx';
import { Icon, IconButton } from './icon.tsx';
import { Avatar, nameOf, Time } from './marks.tsx';
import { StyledText } from './styled-text.tsx';

const messageTexts = {
  working: { en: 'Working…', zh: '处理中…' },
  quote: { en: 'Quote', zh: '引用' },
};

const botName = 'Errand';

/** Without a sender, it is the bot's. */
function Bubble({ sender, head, children }: RenderableProps<{ sender?: Named; head?: VNode }>): VNode {
  return (
    <li class="message">
      {sender ? <Avatar person={sender} /> : <img class="avatar" src={logo} alt="" />}
      <div>
        <header class="row">
          <bdi>{sender ? nameOf(sender) : botName}</bdi>
          {head}
        </header>
        {children}
      </div>
    </li>
  );
}

interface MessageProps {
  window: WindowName;
  line: Line;
  /** Whoever presses its buttons. */
  speakerId?: string;
  onQuote(): void;
}

export function Message({ window, line, speakerId, onQuote }: MessageProps): VNode {
  const { id, at, sender, text, quote, mention, file, attachments = [], buttons = [] } = line;
  const head = (
    <>
      <Time at={at} />
      <IconButton icon="reply" label={messageTexts.quote} onClick={onQuote} />
    </>
  );
  const body = (
    <>
      {quote && <blockquote class="clipped small">{`${quote.name ?? botName}: ${quote.text}`}</blockquote>}
      {mention && <bdi class="mention">@{mention}</bdi>}
      <StyledText styled={text} />
      {attachments.map((name, index) => (
        <p key={index} class="row small muted">
          <Icon name="attach" />
          <bdi class="clipped">{name}</bdi>
        </p>
      ))}
      {file && (
        <button type="button" onClick={() => download(route`/windows/${window}/files/${id}`, file)}>
          <Icon name="file" />
          {file}
        </button>
      )}
    </>
  );
  const answers = buttons.map(({ label, data }) => (
    <ActionButton
      key={data}
      label={label}
      path={route`/windows/${window}/press`}
      body={{ line: id, data, as: speakerId, language: language() }}
      primary={data.endsWith(':approve')}
    />
  ));
  return (
    <Bubble sender={sender} head={head}>
      {answers.length === 0 ? body : <Ticket stub={<div class="cluster">{answers}</div>}>{body}</Ticket>}
    </Bubble>
  );
}

/** The reply that is being written. */
export function Preview({ preview, working }: WindowView): VNode | undefined {
  if (!preview && !working) return undefined;
  return (
    <Bubble>
      {preview ? <StyledText styled={preview} /> : <p class="loading muted">{say(messageTexts.working)}</p>}
    </Bubble>
  );
}

export function Quoting({ line, onCancel }: { line: Line; onCancel(): void }): VNode {
  return (
    <div class="spread small">
      <blockquote class="clipped">{`${line.sender?.name ?? botName}: ${line.text.text}`}</blockquote>
      <IconButton icon="close" label={texts.cancel} onClick={onCancel} />
    </div>
  );
}
