// The session's side of typing and previews. It sends hints at a steady pace, and none for a reply that comes quickly.
import type { Address } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Scope } from '../../session/hooks.ts';
import { next } from '../../session/next.ts';
import { type Hint, topic } from '../../store/store.ts';
import { isWithin } from '../../util/time.ts';
import { isUninvited } from '../inbound/intake.ts';
import { previewOf } from './preview-text.ts';

/** A chat's turn is at work. `text` is its reply so far, if there is any to show. */
export const writing = topic<{ address: Address; text?: string }>('media.writing', 'shared');
/** What was shown has been overtaken, by the reply or by the end of the work. */
export const written = topic<Address>('media.written', 'shared');

const usualIntervalMs = 1500;
/** Typing shows for five seconds. */
const heartbeatMs = 3000;

interface Writer {
  scope: Scope;
  text: string;
  shown: string;
  /** Absent while nothing is showing. */
  hintedAt?: number;
  cancel(): void;
}

/** Shows typing during slow work that comes before a turn. Returns the function that ends it. */
export function keepTyping({ clock, store }: Core, address: Address): () => void {
  const beat = (): void => {
    store.announce(writing({ address }));
    cancel = clock.at(clock.now() + heartbeatMs, beat);
  };
  let cancel = clock.at(clock.now() + usualIntervalMs / 2, beat);
  return () => cancel();
}

export class Writers {
  readonly #core: Core;
  readonly #writers = new Map<string, Writer>();

  constructor(core: Core) {
    this.#core = core;
  }

  begin(scope: Scope): void {
    const { session, state, now } = scope;
    // A turn that may end in silence is not announced.
    if (session.parentId || !state.turn || isUninvited(state.turn)) return;
    const known = this.#writers.get(session.id);
    if (known) {
      known.scope = scope;
      return;
    }
    const intervalMs = this.#core.platforms.adapter(session.address.platform)?.previewIntervalMs ?? usualIntervalMs;
    const cancel = this.#core.clock.at(now + intervalMs / 2, () => this.#tick(writer, intervalMs, false));
    const writer: Writer = { scope, text: '', shown: '', cancel };
    this.#writers.set(session.id, writer);
  }

  stream(sessionId: string, text: string): void {
    const writer = this.#writers.get(sessionId);
    if (writer) writer.text = text;
  }

  /** Ends the preview of one reply. Typing goes on while its calls run. */
  replied({ session }: Scope): Hint[] | undefined {
    const writer = this.#writers.get(session.id);
    if (!writer) return undefined;
    writer.text = '';
    if (!writer.shown) return undefined;
    writer.shown = '';
    writer.hintedAt = undefined;
    return [written(session.address)];
  }

  end({ session }: Scope): Hint[] | undefined {
    const writer = this.#writers.get(session.id);
    writer?.cancel();
    this.#writers.delete(session.id);
    return writer?.hintedAt === undefined ? undefined : [written(session.address)];
  }

  stop(): void {
    for (const { scope } of this.#writers.values()) this.end(scope);
  }

  #tick(writer: Writer, intervalMs: number, mayPreview: boolean): void {
    const { store, clock, config } = this.#core;
    const { session, state, signal, now } = writer.scope;
    // No hook tells of a turn that parks, or of a step that is dropped.
    if (signal.aborted || next(state, [], now).do === 'rest') {
      for (const hint of this.end(writer.scope) ?? []) store.announce(hint);
      return;
    }
    writer.cancel = clock.at(now + (mayPreview ? intervalMs : intervalMs / 2), () =>
      this.#tick(writer, intervalMs, true),
    );
    const text = mayPreview ? previewOf(writer.text, config.secrets) : '';
    const isNew = text !== '' && text !== writer.shown;
    if (!isNew && isWithin(heartbeatMs, writer.hintedAt ?? 0, now)) return;
    writer.hintedAt = now;
    if (isNew) writer.shown = text;
    store.announce(writing({ address: session.address, text: text || undefined }));
  }
}
