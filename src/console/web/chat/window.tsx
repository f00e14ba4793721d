// One of the console's own chats: the owner's, or either side of the playground.
import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Line, WindowName, WindowView } from '../../shapes.ts';
import { act } from '../data/actions.ts';
import { route } from '../data/api.ts';
import { say, wordFor } from '../data/language.ts';
import { useLivePages } from '../data/live.ts';
import { linkTo } from '../data/location.ts';
import { ignoreHeldKey, isRepeat } from '../data/steady.ts';
import { ActionButton } from '../parts/action-button.tsx';
import { Choices } from '../parts/choices.tsx';
import { Composer } from '../parts/composer.tsx';
import { Icon } from '../parts/icon.tsx';
import { Empty } from '../parts/layout.tsx';
import { Loaded, ShowMore } from '../parts/loaded.tsx';
import { Scrollback } from '../parts/scrollback.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';
import { botName } from './message.tsx';
import { Subtasks } from './subtasks.tsx';
import { Transcript } from './transcript.tsx';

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
      <button type="button" class="quiet square" aria-label={say(texts.cancel)} onClick={onCancel}>
        <Icon name="close" />
      </button>
    </div>
  );
}

export function ChatWindow({ name }: { name: WindowName }): VNode {
  const live = useLivePages<WindowView>(route`/windows/${name}`, 'windows');
  const { speakers = [], sessionId, working } = live.data ?? {};
  const [chosenId, setChosenId] = useState<string>();
  const [mentioning, setMentioning] = useState(true);
  const [quoted, setQuoted] = useState<Line>();
  const field = useRef<HTMLTextAreaElement>(null);
  const speaker = speakers.find(({ id }) => id === chosenId) ?? speakers[0];
  const { title, empty, prompt } = texts.windows[name];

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
    <section class="panel window" aria-label={say(title)}>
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
      {sessionId && <Subtasks sessionId={sessionId} />}
      <Scrollback label={title}>
        <ShowMore live={live} />
        <Loaded live={live}>
          {(view) =>
            view.items.length > 0 ? (
              <Transcript window={name} view={view} speakerId={speaker?.id} onQuote={quote} />
            ) : (
              <Empty text={empty}>
                {texts.chat.openers.map((opener) => (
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
      <footer>
        {name === 'group' && (
          <Choices
            label={texts.playground.speakAs}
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
              title={say(texts.playground.mention)}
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
