// Chats, and under each what it has started. A level is read only while it is open.
import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Page, SessionNode } from '../../shapes.ts';
import { route } from '../data/api.ts';
import { wordFor } from '../data/language.ts';
import { type LivePages, useLivePages } from '../data/live.ts';
import { linkTo } from '../data/location.ts';
import { IconButton } from '../parts/icon.tsx';
import { Loaded, ShowMore } from '../parts/layout.tsx';
import { nameOf, StateBadge, showPlace, Time } from '../parts/marks.tsx';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

/** The ids from a chat down to the session that is shown. */
type Trail = readonly string[];

export const useChildren = (id: string): LivePages<Page<SessionNode>> => useLivePages(route`/sessions?parent=${id}`);

function Children({ id, trail }: { id: string; trail: Trail }): VNode {
  return <Tree live={useChildren(id)} trail={trail} />;
}

function Branch({ node, trail }: { node: SessionNode; trail: Trail }): VNode {
  const { id, kind, state, label, waitingFor, parentId, hasChildren } = node;
  const worthOpening = node.hasActiveChildren || waitingFor !== undefined || trail.includes(id);
  const [open, setOpen] = useState(worthOpening);
  // It never closes by itself, so that one sees how the work ended.
  useEffect(() => void (worthOpening && setOpen(true)), [worthOpening]);
  return (
    <li>
      <div class="branch">
        <a class="stack" href={linkTo('sessions', id)} aria-current={id === trail.at(-1) ? 'true' : undefined}>
          <span class="spread">
            <bdi class="clipped">{nameOf(node)}</bdi>
            <Time at={node.updatedAt} />
          </span>
          <span class="spread small">
            <span class="clipped muted">
              {parentId ? (state === 'active' && label) || wordFor(vocabulary.kinds, kind) : showPlace(node.address)}
            </span>
            {(state !== 'idle' || waitingFor || node.hasActiveChildren) && <StateBadge {...node} />}
          </span>
        </a>
        {hasChildren && (
          <IconButton
            icon="chevron"
            label={texts.sessions.under(nameOf(node))}
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          />
        )}
      </div>
      {hasChildren && open && <Children id={id} trail={trail} />}
    </li>
  );
}

export function Tree({ live, trail }: { live: LivePages<Page<SessionNode>>; trail: Trail }): VNode {
  return (
    <Loaded live={live}>
      {({ items }) => (
        <>
          <ul class="tree">
            {items.map((node) => (
              <Branch key={node.id} node={node} trail={trail} />
            ))}
          </ul>
          <ShowMore live={live} />
        </>
      )}
    </Loaded>
  );
}
