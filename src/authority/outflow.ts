// An address that a model makes up can carry data away. One that it only copies from its context cannot.
import { type Passage, passagesOf } from '../session/context.ts';
import type { SessionState } from '../session/state.ts';
import { escapeRegExp } from '../util/strings.ts';

const links = /https?:\/\/[^\s<>"'`]+/giu;
const closingMarks = /[\p{P}\p{S}]/u;

/** A fragment never leaves the machine. */
const asSent = (url: URL): string => url.href.replace(/#.*/s, '');

/** A link may be followed by a bracket, a comma or the next sentence, so each place where it could end is tried. */
function hasLink(text: string, url: URL): boolean {
  const wanted = asSent(url);
  return [...text.matchAll(links)].some(([found]) => {
    const whole = URL.parse(found);
    if (!found.toLowerCase().includes(url.hostname) && whole?.host !== url.host) return false;
    const ends = [...found.matchAll(new RegExp(closingMarks, 'gu'))].map(({ index }) => index).slice(-20);
    return [found.length, ...ends].some((end) => {
      const link = URL.parse(found.slice(0, end));
      return link !== null && asSent(link) === wanted;
    });
  });
}

/** Workspace files do not count, since the model may have written them. */
const isFirstHand = ({ origin }: Passage): boolean => origin.voices.length > 0 && !origin.byModel;

/**
 * Whether the address stands, word for word, in text that no model wrote. The first place counts, because a tool may
 * echo what the model gave it.
 */
export function standsInContext(state: SessionState, url: URL): boolean {
  const first = passagesOf(state).find(
    (passage) => (passage.ownWords || isFirstHand(passage)) && hasLink(passage.text, url),
  );
  return first !== undefined && isFirstHand(first);
}

/** Whether one of these people named the host in words of their own. */
export function wasNamedBy(state: SessionState, { host }: URL, isNamer: (voice: string) => boolean): boolean {
  const name = escapeRegExp(host.replace(/^www\./, ''));
  const mention = new RegExp(`(?<![\\w.@-])(www\\.)?${name}(?![\\w@-]|[.:]\\w)`, 'i');
  return passagesOf(state).some(
    (passage) => isFirstHand(passage) && passage.origin.voices.every(isNamer) && mention.test(passage.text),
  );
}
