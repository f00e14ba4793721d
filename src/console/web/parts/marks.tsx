// The small things that say what state something is in, whose it is, and when.
import type { ComponentChildren, VNode } from 'preact';
import type { Address } from '../../../chat.ts';
import type { Named, SessionNode, State } from '../../shapes.ts';
import { ownNames, say, showFullTime, showTime, wordFor } from '../data/language.ts';
import { linkTo } from '../data/location.ts';
import { pageTexts as texts } from '../texts/page.ts';
import { vocabulary } from '../texts/words.ts';

/** Picks a colour. Each colour on the page stands for one state. */
export type Tone = State | 'waiting';

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return (
    <span class="badge" data-tone={tone}>
      {children}
    </span>
  );
}

type Standing = Pick<SessionNode, 'state' | 'waitingFor'> & { hasActiveChildren?: boolean };

export function StateBadge({ state, waitingFor, hasActiveChildren }: Standing): VNode {
  if (waitingFor) return <Badge tone="waiting">{say(vocabulary.waiting[waitingFor])}</Badge>;
  if (state === 'idle' && hasActiveChildren) return <Badge tone="active">{say(texts.sessions.inBackground)}</Badge>;
  return <Badge tone={state}>{say(vocabulary.states[state])}</Badge>;
}

export function Time({ at }: { at: number }): VNode {
  return (
    <time dateTime={new Date(at).toISOString()} title={showFullTime(at)}>
      {showTime(at)}
    </time>
  );
}

/** A name that Errand gave is shown in the page's language, unless it has been changed since. */
export function nameOf({ id, name, address }: Named & { address?: Address }): string {
  const own = ownNames.value[id];
  if (own && (!name || Object.values(own).includes(name))) return say(own);
  if (name || !id.startsWith('chat_')) return name || id;
  return address ? `${say(texts.unnamed)} ${address.chat}` : say(texts.nameless);
}

export const namesOf = (people: readonly Named[]): string => people.map(nameOf).join(', ');

/** A group's topics bear its name, so their numbers tell them apart. */
export function showPlace({ platform, type, thread }: Address): string {
  return `${wordFor(vocabulary.platforms, platform)} · ${say(thread ? texts.topic(thread) : vocabulary.chatTypes[type])}`;
}

export function SessionLink({ session }: { session: Named }): VNode {
  return (
    <a href={linkTo('sessions', session.id)}>
      <bdi>{nameOf(session)}</bdi>
    </a>
  );
}

/** The same person always has the same colour. */
export function Avatar({ person }: { person: Named }): VNode {
  const hue = [...person.id].reduce((sum, letter) => (sum * 47 + letter.charCodeAt(0)) % 360, 0);
  return (
    <span class="avatar" style={{ '--hue': hue }} aria-hidden="true">
      {[...nameOf(person)][0]?.toUpperCase()}
    </span>
  );
}
