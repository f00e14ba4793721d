import type { VNode } from 'preact';
import { say } from '../data/language.ts';
import { SessionLink, StateBadge } from '../parts/marks.tsx';
import { useChildren } from '../sessions/tree.tsx';
import { pageTexts as texts } from '../texts/page.ts';

/** The subtasks and workflows of a chat, from when they start until they delete themselves. */
export function Subtasks({ sessionId }: { sessionId: string }): VNode | undefined {
  const children = useChildren(sessionId).data?.items;
  if (!children?.length) return undefined;
  return (
    <ul class="subtasks" aria-label={say(texts.chat.subtasks)}>
      {children.map((child) => (
        <li key={child.id}>
          <SessionLink session={child} />
          <StateBadge state={child.state} waitingFor={child.waitingFor} />
        </li>
      ))}
    </ul>
  );
}
