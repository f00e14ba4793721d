// Takes one person's words out of a history. What she typed is found by the id on its frame, and goes together with
// the answers to it. Other people's work stays, and loses only the phrases that repeat her.
import { basename } from 'node:path';
import { originOf } from '../../session/context.ts';
import { type Entry, isRequest } from '../../session/entry.ts';
import { type Origin, unknownOrigin } from '../../session/origin.ts';
import { type Frame, isFrame, type Part } from '../../session/parts.ts';
import type { SessionState } from '../../session/state.ts';
import { placeholder } from '../memory/redaction.ts';
import { Echoes } from './echoes.ts';

const framesIn = (parts: readonly Part[]): Frame[] =>
  parts.filter(isFrame).flatMap((frame) => [frame, ...framesIn(frame.parts)]);

const textsIn = (parts: readonly Part[]): string[] => parts.filter((part) => typeof part === 'string');

/** A message that a person sent, and not the bot or a subtask. */
export const isSent = ({ tag, attributes }: Frame): boolean =>
  tag === 'message' && Boolean(attributes.id) && !attributes.own;

const attachmentsOf = ({ parts }: Frame): Frame[] => parts.filter(isFrame).filter(({ tag }) => tag === 'attachment');

export class Scrubber {
  /** The names of the files that came with her messages. */
  readonly files = new Set<string>();
  readonly echoes = new Echoes();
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

  isHers(part: Part | undefined): boolean {
    return isFrame(part) && this.#accounts.includes(part.attributes.id ?? '');
  }

  /** Notes her words and files in these parts. A message that quotes her brings her files along. */
  learnHers(parts: readonly Part[], place?: number): void {
    for (const frame of framesIn(parts)) {
      const files = isSent(frame) && this.#holdsHers([frame]) ? attachmentsOf(frame) : [];
      for (const { attributes } of files) if (attributes.path) this.files.add(basename(attributes.path));
      for (const { parts } of [...(this.isHers(frame) ? [frame] : []), ...files])
        for (const text of textsIn(parts)) this.echoes.add(text, place);
    }
  }

  /** Spares the words and files that other people sent themselves, even if she copied or quoted them. */
  learnOthers(parts: readonly Part[]): void {
    for (const frame of framesIn(parts).filter((each) => isSent(each) && !this.isHers(each))) {
      const files = this.#holdsHers([frame]) ? [] : attachmentsOf(frame);
      for (const { attributes } of files) this.files.delete(basename(attributes.path ?? ''));
      for (const { parts } of [frame, ...files]) for (const text of textsIn(parts)) this.echoes.exclude(text);
    }
  }

  /** What is left of the parts of something that has her voice. */
  parts(parts: readonly Part[]): Part[] {
    const kept = parts.flatMap((part): Part[] => {
      if (typeof part === 'string') return [this.echoes.blank(part)];
      if (isFrame(part)) return this.#frame(part);
      return this.#holdsHers(parts) ? [] : [part];
    });
    return kept.some(isFrame) || textsIn(kept).join('').trim() ? kept : [];
  }

  /**
   * Gives the entries that stay, at their old places. They keep her voice, since her words may have steered what was
   * written from them.
   */
  history({ history, turnStarts }: SessionState): (Entry | undefined)[] {
    const bounds = [0, ...turnStarts];
    return bounds.flatMap((start, nth) => {
      const turn = history.slice(start, bounds[nth + 1]);
      const requests = turn.filter(isRequest);
      const isHers = requests.length > 0 && requests.every((each) => 'parts' in each && this.isHers(each.parts[0]));
      const calls = turn.flatMap((entry) => (entry.role === 'assistant' ? entry.calls : []));
      const onHerFiles = calls.filter((call) => [...this.files].some((name) => call.arguments.includes(name)));
      return turn.map((entry) => {
        if (isHers && entry.role !== 'user') return this.#answerToHer(entry);
        if (entry.role === 'tool' && onHerFiles.some(({ id }) => id === entry.callId))
          return { ...entry, parts: [placeholder] };
        return this.hasVoice(originOf(entry)) ? this.#entry(entry) : entry;
      });
    });
  }

  /** The last reply of her turn leaves a mark, because some providers want the roles to alternate. */
  #answerToHer(entry: Entry): Entry | undefined {
    const isLast = entry.role === 'assistant' && entry.calls.length === 0;
    return isLast ? { role: 'assistant', text: placeholder, calls: [], origin: { voices: [] } } : undefined;
  }

  #entry(entry: Entry): Entry | undefined {
    if (entry.role === 'assistant') {
      const calls = entry.calls.map((call) => ({ ...call, arguments: this.#json(call.arguments) }));
      return { role: 'assistant', text: this.echoes.blank(entry.text), calls, origin: entry.origin };
    }
    const parts = this.parts(entry.parts);
    if (parts.length > 0) return { ...entry, parts };
    return entry.role === 'tool' ? { ...entry, parts: [placeholder] } : undefined;
  }

  #json(text: string): string {
    try {
      return JSON.stringify(
        JSON.parse(text, (_, value) => (typeof value === 'string' ? this.echoes.blank(value) : value)),
      );
    } catch {
      return '{}';
    }
  }

  #holdsHers(parts: readonly Part[]): boolean {
    return framesIn(parts).some((frame) => this.isHers(frame));
  }

  #frame(frame: Frame): Frame[] {
    if (this.isHers(frame)) return [];
    if (frame.tag === 'context') {
      // A summary retells her in other words, so it goes whole. Notes and the bot's replies can be fetched again.
      const messages = this.parts(frame.parts.filter((part) => isFrame(part) && isSent(part)));
      const parts = messages.flatMap((message, index) => (index > 0 ? ['\n', message] : [message]));
      return parts.length > 0 ? [{ ...frame, parts }] : [];
    }
    if (!isSent(frame)) {
      const { name } = frame.attributes;
      const attributes = { ...frame.attributes, ...(name && { name: this.echoes.blank(name) }) };
      return [{ ...frame, attributes, parts: this.parts(frame.parts) }];
    }
    const quotesHer = this.#holdsHers(frame.parts);
    const isGone = (part: Part): boolean =>
      isFrame(part) && (part.tag === 'quote' ? this.isHers(part) || !part.attributes.id : quotesHer);
    return [{ ...frame, parts: frame.parts.filter((part) => !isGone(part)) }];
  }
}
