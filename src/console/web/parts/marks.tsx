// The small things that say what state something is in, whose it is, and when.
import type { ComponentChildren, VNode } from 'preact';
import type { Address } from '../../../chat.ts';
import type { Named, State, Waiting } from '../../shapes.ts';
import { say, showFullTime, showTime } from '../data/language.ts';
import { linkTo } from '../data/location.ts';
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

export function StateBadge({ state, waitingFor }: { state: State; waitingFor?: Waiting }): VNode {
  if (waitingFor) return <Badge tone="waiting">{say(vocabulary.waiting[waitingFor])}</Badge>;
  return <Badge tone={state}>{say(vocabulary.states[state])}</Badge>;
}

export function Time({ at }: { at: number }): VNode {
  return (
    <time dateTime={new Date(at).toISOString()} title={showFullTime(at)}>
      {showTime(at)}
    </time>
  );
}

export const nameOf = ({ id, name }: Named): string => name || id;

export const namesOf = (people: readonly Named[]): string => people.map(nameOf).join(', ');

export const showPlace = ({ platform, type }: Address): string => `${platform} · ${say(vocabulary.chatTypes[type])}`;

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
