import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Page, SessionDetail, SessionNode } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { say } from '../data/language.ts';
import { useLive, useLivePages } from '../data/live.ts';
import { linkTo } from '../data/location.ts';
import { Empty, Loaded, View } from '../parts/layout.tsx';
import { Detail } from '../sessions/detail.tsx';
import { Running } from '../sessions/running.tsx';
import { Tree } from '../sessions/tree.tsx';
import { pageTexts as texts } from '../texts/page.ts';

function Shown({ id, onFound }: { id: string; onFound(ancestors: string[]): void }): VNode {
  const live = useLive<SessionDetail>(route`/sessions/${id}`);
  useEffect(() => onFound(live.data?.ancestors.map((ancestor) => ancestor.id) ?? []), [live.data?.id]);
  return (
    <>
      <a class="back" href={linkTo('sessions')}>
        {say(texts.sessions.all)}
      </a>
      {live.failure?.status === 404 ? (
        <Empty text={texts.sessions.gone} />
      ) : (
        <Loaded live={live}>{(session) => <Detail session={session} />}</Loaded>
      )}
    </>
  );
}

export function Sessions({ id }: { id?: string }): VNode {
  const chats = useLivePages<Page<SessionNode>>('/sessions');
  const [ancestors, setAncestors] = useState<string[]>([]);
  if (chats.data?.items.length === 0) {
    return (
      <View title={texts.sessions.title} about={texts.sessions.about}>
        <Empty text={texts.sessions.none}>
          <a class="button primary" href={linkTo('playground')}>
            {say(texts.sessions.tryPlayground)}
          </a>
          <a class="button" href={linkTo('chat')}>
            {say(texts.sessions.tryChat)}
          </a>
        </Empty>
      </View>
    );
  }
  return (
    <div class="split" data-showing={id ? 'detail' : 'list'}>
      <section class="split-list" aria-label={say(texts.sessions.all)}>
        <h1>{say(texts.sessions.title)}</h1>
        <Tree live={chats} trail={id ? [...ancestors, id] : []} />
      </section>
      <div key={id} class="split-detail stack">
        {id ? <Shown id={id} onFound={setAncestors} /> : <Running />}
      </div>
    </div>
  );
}
