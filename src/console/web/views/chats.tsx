// The console's own chats: the owner's, and both sides of the playground.

import type { RenderableProps, VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Line, Named, WindowName, WindowView } from '../../shapes.ts';
import { act, download } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say, wordFor } from '../data/language.ts';
import { useLivePages } from '../data/live.ts';
import { linkTo } from '../data/location.ts';
import { ignoreHeldKey, isRepeat } from '../data/steady.ts';
import logo from '../logo.svg';
import { ActionButton } from '../parts/action-button.tsx';
import { Ticket } from '../parts/card-ticket.tsx';
import { Icon, IconButton } from '../parts/icon.tsx';
import { Choices, Composer } from '../parts/inputs.tsx';
import { Empty, Loaded, Scrollback, ShowMore, View } from '../parts/layout.tsx';
import { Avatar, SessionLink, StateBadge, Time } from '../parts/marks.tsx';
import { StyledText } from '../parts/styled-text.tsx';
import { WalkThrough } from '../parts/walk-through.tsx';
import { useChildren } from '../sessions/tree.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

const windowTexts = {
  chat: {
    title: { en: 'You and Errand', zh: '你和 Errand' },
    prompt: { en: 'Write a message or a /command', zh: '输入消息或 /命令' },
    empty: { en: 'Ask for anything, or hand over some long work.', zh: '随便问点什么，或者把费时的工作交给它。' },
  },
  group: {
    title: { en: 'Pretend group', zh: '虚拟群聊' },
    prompt: { en: 'Write to the group', zh: '在群里发言' },
    empty: {
      en: 'Pick someone below and ask for background work. Try Alice, then the owner, and see how the answers differ.',
      zh: '在下面选一个人，请机器人在后台做点事。先用 Alice，再用主人，看看结果有什么不同。',
    },
  },
  dm: {
    title: { en: "The owner's DM", zh: '主人的私聊' },
    prompt: { en: 'Write as the owner', zh: '以主人身份发言' },
    empty: {
      en: 'Cards for the owner arrive here. The group sees only that the owner is being asked.',
      zh: '给主人的卡片会送到这里，群里只会看到正在请她批准。',
    },
  },
};

export const playgroundTexts = {
  title: { en: 'Playground', zh: '演练场' },
  about: {
    en: 'The people are pretend. The model, the tools and the approvals are real.',
    zh: '人是虚拟的，模型、工具和审批都是真的。',
  },
  speakAs: { en: 'Speak as', zh: '发言身份' },
  mention: { en: 'Begin each message by mentioning the bot', zh: '在每条消息开头提及机器人' },
};

export const chatTexts = {
  title: { en: 'Chat', zh: '聊天' },
  about: { en: 'Your own line to the bot, with all your rights.', zh: '你和机器人的专线，拥有你的全部权限。' },
  working: { en: 'Working…', zh: '处理中…' },
  quote: { en: 'Quote', zh: '引用' },
  subtasks: { en: 'Subtasks', zh: '子任务' },
  openers: [
    { en: 'Compare three note apps in the background', zh: '在后台比较三款笔记应用' },
    { en: '/help', zh: '/help' },
  ],
};

const botName = 'Errand';

/** Without a sender, it is the bot's. */
function Bubble({ sender, head, children }: RenderableProps<{ sender?: Named; head?: VNode }>): VNode {
  return (
    <li class="message">
      {sender ? <Avatar person={sender} /> : <img class="avatar" src={logo} alt="" />}
      <div>
        <header class="row">
          <bdi>{sender?.name ?? botName}</bdi>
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

function Message({ window, line, speakerId, onQuote }: MessageProps): VNode {
  const { id, at, sender, text, quote, mention, file, buttons = [] } = line;
  const head = (
    <>
      <Time at={at} />
      <IconButton icon="reply" label={chatTexts.quote} onClick={onQuote} />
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
  const answers = buttons.map(({ label, data }) => (
    <ActionButton
      key={data}
      label={label}
      path={route`/windows/${window}/press`}
      body={{ line: id, data, as: speakerId }}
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
function Preview({ preview, working }: WindowView): VNode | undefined {
  if (!preview && !working) return undefined;
  return (
    <Bubble>{preview ? <StyledText styled={preview} /> : <p class="loading muted">{say(chatTexts.working)}</p>}</Bubble>
  );
}

/** The subtasks and workflows of a chat, from when they start until they delete themselves. */
function Subtasks({ sessionId }: { sessionId: string }): VNode | undefined {
  const children = useChildren(sessionId).data?.items;
  if (!children?.length) return undefined;
  return (
    <ul class="subtasks small" aria-label={say(chatTexts.subtasks)}>
      {children.map((child) => (
        <li key={child.id} class="row">
          <SessionLink session={child} />
          <StateBadge state={child.state} waitingFor={child.waitingFor} />
        </li>
      ))}
    </ul>
  );
}

const ownerLevel = 3;

function speakerChoice({ id, name, level }: WindowView['speakers'][number]): [string, VNode | string] {
  if (level === ownerLevel) return [id, wordFor(vocabulary.levels, level)];
  if (level === 0) return [id, name];
  return [
    id,
    <>
      {name} <span class="muted">{wordFor(vocabulary.levels, level)}</span>
    </>,
  ];
}

function Quoting({ line, onCancel }: { line: Line; onCancel(): void }): VNode {
  return (
    <div class="spread small">
      <blockquote class="clipped">{`${line.sender?.name ?? botName}: ${line.text.text}`}</blockquote>
      <IconButton icon="close" label={texts.cancel} onClick={onCancel} />
    </div>
  );
}

function ChatWindow({ name }: { name: WindowName }): VNode {
  const live = useLivePages<WindowView>(route`/windows/${name}`, 'windows');
  const { speakers = [], sessionId, working } = live.data ?? {};
  const [chosenId, setChosenId] = useState<string>();
  const [mentioning, setMentioning] = useState(true);
  const [quoted, setQuoted] = useState<Line>();
  const field = useRef<HTMLTextAreaElement>(null);
  const speaker = speakers.find(({ id }) => id === chosenId) ?? speakers[0];
  const { title, empty, prompt } = windowTexts[name];

  // Spares the keyboard a walk through the transcript. On a phone it would cover half the screen.
  useEffect(() => void (name !== 'dm' && matchMedia('(pointer: fine)').matches && field.current?.focus()), []);

  async function send(typed: string): Promise<boolean> {
    const addsMention = name === 'group' && mentioning && !/^\s*(\/|@bot\b)/i.test(typed);
    const text = addsMention ? `@bot ${typed}` : typed;
    const sent = await act(route`/windows/${name}/say`, { text, as: speaker?.id, replyTo: quoted?.id });
    if (sent) setQuoted(undefined);
    return sent;
  }

  function quote(line: Line): void {
    setQuoted(line);
    field.current?.focus();
  }

  return (
    <section class="panel window column" aria-label={say(title)}>
      <header class="cluster">
        <h2 class="grows">{say(title)}</h2>
        {sessionId && working && (
          <ActionButton label={texts.stop} path={route`/tasks/${sessionId}/stop`} body={{ turn: true }} />
        )}
        {sessionId && (
          <a class="small" href={linkTo('sessions', sessionId)}>
            {say(texts.openSession)}
          </a>
        )}
      </header>
      {name === 'group' && <WalkThrough />}
      {sessionId && <Subtasks sessionId={sessionId} />}
      <Scrollback label={title}>
        <ShowMore live={live} />
        <Loaded live={live}>
          {(view) =>
            view.items.length > 0 ? (
              <ol class="messages stack" aria-busy={view.working}>
                {view.items.toReversed().map((line) => (
                  <Message
                    key={line.id}
                    window={name}
                    line={line}
                    speakerId={speaker?.id}
                    onQuote={() => quote(line)}
                  />
                ))}
                <Preview {...view} />
              </ol>
            ) : (
              <Empty text={empty}>
                {chatTexts.openers.map((opener) => (
                  <button
                    key={opener.en}
                    type="button"
                    onKeyDown={ignoreHeldKey}
                    onClick={(event) => isRepeat(event) || send(say(opener))}
                  >
                    {say(opener)}
                  </button>
                ))}
              </Empty>
            )
          }
        </Loaded>
      </Scrollback>
      <footer class="stack">
        {name === 'group' && (
          <Choices
            label={playgroundTexts.speakAs}
            options={speakers.map(speakerChoice)}
            value={speaker?.id}
            onChange={setChosenId}
          />
        )}
        {quoted && <Quoting line={quoted} onCancel={() => setQuoted(undefined)} />}
        <div class="writing">
          {name === 'group' && (
            <button
              type="button"
              aria-pressed={mentioning}
              title={say(playgroundTexts.mention)}
              onClick={() => setMentioning(!mentioning)}
            >
              @bot
            </button>
          )}
          <Composer label={prompt} field={field} send={send} />
        </div>
      </footer>
    </section>
  );
}

export function Chat(): VNode {
  return (
    <View title={chatTexts.title} about={chatTexts.about} fills>
      <div class="windows">
        <ChatWindow name="chat" />
      </div>
    </View>
  );
}

export function Playground(): VNode {
  return (
    <View title={playgroundTexts.title} about={playgroundTexts.about} fills>
      <div class="windows">
        <ChatWindow name="group" />
        <ChatWindow name="dm" />
      </div>
    </View>
  );
}
