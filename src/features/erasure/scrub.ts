// Takes one person's words out of a history. What she typed is found by the id on its frame. What a model wrote with
// her words in view may repeat them in any form, so all of that goes too. Other people's own words stay.
import { originOf } from '../../session/context.ts';
import type { Entry } from '../../session/entry.ts';
import { type Origin, unknownOrigin } from '../../session/origin.ts';
import { type Frame, isFrame, type Part } from '../../session/parts.ts';
import { placeholder } from '../memory/redaction.ts';

export class Scrubber {
  /** The paths of the files that came with the messages which it took out. */
  readonly files = new Set<string>();
  readonly #accounts: readonly string[];
  /** What has one of these may hold her words. */
  readonly voices: readonly string[];

  /** In a group, text that was stored without an origin may have been written from her words. */
  constructor(accounts: readonly string[], inGroup: boolean) {
    this.#accounts = accounts;
    this.voices = inGroup ? [...accounts, ...unknownOrigin.voices] : accounts;
  }

  hasVoice({ voices }: Origin): boolean {
    return voices.some((voice) => this.voices.includes(voice));
  }

  withoutVoice(origin: Origin): Origin {
    return { ...origin, voices: origin.voices.filter((voice) => !this.#accounts.includes(voice)) };
  }

  /** What is left of the parts of something that has her voice. Empty unless it holds other people's messages. */
  parts(parts: readonly Part[]): Part[] {
    const kept = parts.flatMap((part) => (isFrame(part) ? this.#frame(part) : []));
    if (kept.length === 0) return [];
    const images = this.#holdsHers(parts) ? [] : parts.filter((part) => typeof part === 'object' && 'image' in part);
    return [...kept.flatMap((frame, index) => (index > 0 ? ['\n', frame] : [frame])), ...images];
  }

  /** Gives the entries that stay, at their old places. A result goes with its call. */
  history(history: readonly Entry[]): (Entry | undefined)[] {
    let isCallGone = false;
    return history.map((entry): Entry | undefined => {
      const isHers = this.hasVoice(originOf(entry));
      const origin = this.withoutVoice(originOf(entry));
      if (entry.role === 'assistant') {
        isCallGone = isHers;
        if (!isHers) return entry;
        return entry.calls.length > 0 ? undefined : { role: 'assistant', text: placeholder, calls: [], origin };
      }
      if (entry.role === 'tool' && isCallGone) return undefined;
      if (!isHers) return entry;
      if (entry.role === 'tool') return { ...entry, parts: [placeholder], origin };
      const parts = this.parts(entry.parts);
      return parts.length > 0 ? { role: 'user', parts, origin } : undefined;
    });
  }

  #isHers({ attributes: { id = '' } }: Frame): boolean {
    return this.#accounts.includes(id);
  }

  #holdsHers(parts: readonly Part[]): boolean {
    return parts.some((part) => isFrame(part) && (this.#isHers(part) || this.#holdsHers(part.parts)));
  }

  #frame(frame: Frame): Frame[] {
    if (frame.tag === 'context') {
      const parts = this.parts(frame.parts);
      return parts.length > 0 ? [{ ...frame, parts }] : [];
    }
    if (frame.tag !== 'message' || frame.attributes.own) return [];
    // A message that quotes her brings her files along.
    const quotesHer = this.#holdsHers(frame.parts);
    const isGone = (part: Part): boolean => {
      if (!isFrame(part)) return false;
      if (part.tag === 'quote') return this.#isHers(part) || !part.attributes.id;
      return quotesHer || this.#isHers(frame);
    };
    for (const part of frame.parts.filter(isGone))
      if (isFrame(part) && part.attributes.path) this.files.add(part.attributes.path);
    return this.#isHers(frame) ? [] : [{ ...frame, parts: frame.parts.filter((part) => !isGone(part)) }];
  }
}
