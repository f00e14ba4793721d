// Reports a turn's progress from the process that runs it, for `previews.ts` to show. Hints are sent at a steady pace,
// and none is sent for a reply that comes quickly.
import { endingOf } from '../../adapters/markdown/excerpt.ts';
import { maskStyled } from '../../adapters/markdown/masking.ts';
import { toStyled } from '../../adapters/markdown/render.ts';
import type { Address } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { next } from '../../session/next.ts';
import type { Scope } from '../../session/scope.ts';
import { streamed } from '../../session/turn-steps.ts';
import { type Hint, topic } from '../../store/store.ts';
import { beforeAnySecret, holdsStartOfSecret, maskDisguised, overlap } from '../../util/disguises.ts';
import { spellingsOf } from '../../util/secrets.ts';
import { isWithin } from '../../util/time.ts';
import { isUninvited } from '../inbound/intake.ts';
import { spokenSoFar } from './spoken.ts';

/** This length fits in one message on every platform. */
const longestPreview = 1800;

/** Returns what may be shown of an unfinished reply: no start of a secret, and nothing while it may be silence. */
export function previewOf(text: string, secrets: readonly string[]): string {
  const masked = maskDisguised(spokenSoFar(text), secrets);
  const unsure = Math.max(0, ...spellingsOf(secrets).map((secret) => overlap(masked, secret)));
  const sure = Math.min(masked.length - unsure, beforeAnySecret(masked, secrets).length);
  return masked && endingOf(masked.slice(0, sure).trim(), longestPreview);
}

/** Rendering can join the parts of a secret, such as the words of two links. */
export async function rendersSecret(markdown: string, secrets: readonly string[]): Promise<boolean> {
  const styled = await toStyled({ text: markdown, markdown: true });
  return maskStyled(styled, secrets) !== styled || holdsStartOfSecret(styled.text, secrets);
}

/** This says that a chat's turn is at work. `text` is its reply so far, if there is any to show. */
export const writing = topic<{ address: Address; text?: string }>('media.writing', 'shared');
/** This says that the preview is out of date, because the reply is complete or the work has ended. */
export const written = topic<Address>('media.written', 'shared');

const usualIntervalMs = 1500;
/** Platforms show typing for five seconds, so it is renewed sooner. */
const heartbeatMs = 3000;

interface Progress {
  scope: Scope;
  text: string;
  shown: string;
  /** This is undefined while nothing is showing. */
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

export class ProgressReporter {
  readonly #core: Core;
  readonly #turns = new Map<string, Progress>();
  #unsubscribe?: () => void;

  constructor(core: Core) {
    this.#core = core;
  }

  start(): void {
    this.#unsubscribe = this.#core.store.on(streamed, ({ sessionId, text }) => {
      const progress = this.#turns.get(sessionId);
      if (progress) progress.text = text;
    });
  }

  begin(scope: Scope): void {
    const { session, state, now } = scope;
    // A turn that may end in silence is not announced.
    if (session.parentId || !state.turn || isUninvited(state.turn)) return;
    const known = this.#turns.get(session.id);
    if (known) {
      known.scope = scope;
      return;
    }
    const intervalMs = this.#core.platforms.adapter(session.address.platform)?.previewIntervalMs ?? usualIntervalMs;
    const cancel = this.#core.clock.at(now + intervalMs / 2, () => this.#tick(progress, intervalMs, false));
    const progress: Progress = { scope, text: '', shown: '', cancel };
    this.#turns.set(session.id, progress);
  }

  /** Ends the preview of one reply. Typing goes on while its calls run. */
  replied({ session }: Scope): Hint[] | undefined {
    const progress = this.#turns.get(session.id);
    if (!progress) return undefined;
    progress.text = '';
    if (!progress.shown) return undefined;
    progress.shown = '';
    progress.hintedAt = undefined;
    return [written(session.address)];
  }

  end({ session }: Scope): Hint[] | undefined {
    const progress = this.#turns.get(session.id);
    progress?.cancel();
    this.#turns.delete(session.id);
    return progress?.hintedAt === undefined ? undefined : [written(session.address)];
  }

  stop(): void {
    this.#unsubscribe?.();
    for (const { scope } of this.#turns.values()) this.end(scope);
  }

  #tick(progress: Progress, intervalMs: number, mayPreview: boolean): void {
    const { store, clock, config } = this.#core;
    const { session, state, signal, now } = progress.scope;
    // No hook tells of a turn that parks, or of a step that is dropped.
    if (signal.aborted || next(state, [], now).do === 'rest') {
      for (const hint of this.end(progress.scope) ?? []) store.announce(hint);
      return;
    }
    progress.cancel = clock.at(now + (mayPreview ? intervalMs : intervalMs / 2), () =>
      this.#tick(progress, intervalMs, true),
    );
    const text = mayPreview ? previewOf(progress.text, config.secrets) : '';
    const isNew = text !== '' && text !== progress.shown;
    if (!isNew && isWithin(heartbeatMs, progress.hintedAt ?? 0, now)) return;
    progress.hintedAt = now;
    if (isNew) progress.shown = text;
    store.announce(writing({ address: session.address, text: text || undefined }));
  }
}
