// The console's own chats: the owner's, and both sides of the playground.

import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { Line, WindowName, WindowView } from '../../shapes.ts';
import { act } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { hasKeyboard } from '../data/focus.ts';
import { useKept } from '../data/kept.ts';
import { language, say, wordFor } from '../data/language.ts';
import { useLivePages } from '../data/live.ts';
import { linkTo } from '../data/location.ts';
import { ignoreHeldKey, isRepeat } from '../data/steady.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { AttachButton, Attached, attach, type Upload } from '../parts/attachments.tsx';
import { Composer } from '../parts/composer.tsx';
import { Choices } from '../parts/inputs.tsx';
import { Empty, Loaded, Scrollback, ShowMore, View } from '../parts/layout.tsx';
import { SessionLink, StateBadge } from '../parts/marks.tsx';
import { Message, Preview, Quoting } from '../parts/message.tsx';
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
  subtasks: { en: 'Subtasks', zh: '子任务' },
  openers: [
    { en: 'Compare three note apps in the background', zh: '在后台比较三款笔记应用' },
    { en: '/help', zh: '/help' },
  ],
};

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

function ChatWindow({ name }: { name: WindowName }): VNode {
  const live = useLivePages<WindowView>(route`/windows/${name}`, 'windows');
  const { speakers = [], sessionId, working } = live.data ?? {};
  const chosenId = useKept<string | undefined>(`${name} speaker`, undefined);
  const mentioning = useKept(`${name} mention`, true);
  const quoted = useKept<Line | null>(`${name} quote`, null);
  const files = useKept<readonly Upload[]>(`${name} files`, []);
  const field = useRef<HTMLTextAreaElement>(null);
  const speakerId = chosenId.value ?? speakers[0]?.id;
  const { title, empty, prompt } = windowTexts[name];

  // Spares the keyboard a walk through the transcript.
  useEffect(() => void (name !== 'dm' && hasKeyboard() && field.current?.focus()), []);

  async function send(typed: string): Promise<boolean> {
    const addsMention = name === 'group' && mentioning.value && !/^\s*(\/|@bot\b)/i.test(typed);
    const text = addsMention ? `@bot ${typed}` : typed;
    const message = { text: text.trim(), as: speakerId, replyTo: quoted.value?.id, language: language() };
    const sending = files.value;
    files.set([]);
    const sent = await (sending.length > 0
      ? act(route`/windows/${name}/upload`, { ...message, files: sending.map(({ bytes, ...file }) => file) })
      : act(route`/windows/${name}/say`, message));
    if (sent) quoted.set(null);
    else files.set([...sending, ...files.value]);
    return sent;
  }

  /** Files may be pasted or dropped too. Copied cells come with a picture of them, and there the text is meant. */
  function takeFiles(event: Event, transfer: DataTransfer | null): void {
    if (!transfer?.files.length || (event.type === 'paste' && transfer.types.includes('text/plain'))) return;
    event.preventDefault();
    void attach(files, [...transfer.files]);
  }

  function quote(line: Line): void {
    quoted.set(line);
    field.current?.focus();
  }

  return (
    <section
      class="panel window column"
      aria-label={say(title)}
      onPaste={(event) => takeFiles(event, event.clipboardData)}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => takeFiles(event, event.dataTransfer)}
    >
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
      <Scrollback label={title} follows={name}>
        <ShowMore live={live} />
        <Loaded live={live}>
          {(view) =>
            view.items.length > 0 ? (
              <ol class="messages stack" aria-busy={view.working}>
                {view.items.toReversed().map((line) => (
                  <Message key={line.id} window={name} line={line} speakerId={speakerId} onQuote={() => quote(line)} />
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
            value={speakerId}
            onChange={(id) => chosenId.set(id)}
          />
        )}
        {quoted.value && <Quoting line={quoted.value} onCancel={() => quoted.set(null)} />}
        <Attached files={files} />
        <div class="writing">
          {name === 'group' && (
            <button
              type="button"
              aria-pressed={mentioning.value}
              title={say(playgroundTexts.mention)}
              onClick={() => mentioning.set(!mentioning.value)}
            >
              @bot
            </button>
          )}
          <AttachButton files={files} />
          <Composer name={name} label={prompt} field={field} hasFiles={files.value.length > 0} send={send} />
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
