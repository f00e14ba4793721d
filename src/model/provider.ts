// What a protocol must do. Retries, fallbacks and tidying the answer are done once, for all of them.
import type { Json } from '../util/json.ts';
import type { MediaFile, ModelFacts, ModelRequest, ToolCall, Usage } from './model.ts';

/** A way in which a server departs from the usual protocol, learned from its refusals. */
export type Quirk =
  | 'no-stream-options'
  | 'max-completion-tokens'
  | 'no-output-limit'
  | 'no-reasoning-echo'
  | 'reasoning-required'
  | 'signature-required'
  | 'short-call-ids'
  | 'no-cache-marks'
  | 'alternating-roles';

/** One try at one server. */
export interface Attempt {
  /**
   * Says how to stop when the caller gives up or the server falls silent, which may have happened already.
   * A callback, because an `AbortSignal` for each request costs memory under load on Node 20.
   */
  onStop(stop: () => void): void;
  /** Reports that this many more characters of the answer or its reasoning have come. A keep-alive counts as none. */
  onProgress(characters: number): void;
}

export function signalOf(attempt: Attempt): AbortSignal {
  const controller = new AbortController();
  attempt.onStop(() => controller.abort());
  return controller.signal;
}

export interface Target {
  /** `<provider id>/<model id>`. */
  model: string;
  modelId: string;
  /** Replaced, never changed, when another is learned. */
  quirks: ReadonlySet<Quirk>;
  facts: ModelFacts;
}

const usualOutputTokens = 32_000;

/** For servers that must be told how long a reply may be. It leaves the prompt four fifths of the context. */
export function outputLimit({ facts: { outputTokens, contextTokens }, quirks }: Target): number | undefined {
  if (quirks.has('no-output-limit') && !outputTokens) return undefined;
  return Math.floor(Math.min(usualOutputTokens, outputTokens ?? Infinity, (contextTokens ?? Infinity) / 5));
}

export type Prompt = Pick<
  ModelRequest,
  'system' | 'messages' | 'tools' | 'effort' | 'maxOutputTokens' | 'contextTokens' | 'onText'
>;

/** An answer as it came: call ids may be missing or repeated, and names are those on the wire. */
export interface RawReply {
  text: string;
  calls: ToolCall[];
  /** Refers to calls by position, because their ids may be replaced. */
  replay?: Json;
  usage?: Usage;
  truncated?: boolean;
}

export interface Audio extends Pick<MediaFile, 'mediaType'> {
  content: Buffer;
}

/** Vectors as they came, in the order of their texts. */
export interface RawEmbeddings {
  vectors: unknown[];
  tokens?: number;
}

export interface Provider {
  generate(target: Target, prompt: Prompt, attempt: Attempt): Promise<RawReply>;
  transcribe?(target: Target, audio: Audio, attempt: Attempt): Promise<Pick<RawReply, 'text' | 'usage'>>;
  embed?(target: Target, texts: readonly string[], attempt: Attempt): Promise<RawEmbeddings>;
}

/** The server said no, or broke off. The message is its own words, which may hold secrets. */
export class ProviderError extends Error {
  readonly status?: number;
  readonly headers?: Readonly<Record<string, unknown>>;

  constructor(message: string, status?: number, headers?: Readonly<Record<string, unknown>>) {
    super(message);
    this.status = status;
    this.headers = headers;
  }
}

/** A reply that a filter cut off is no answer, even if part of it came. */
export function filteredReply(reason: string): ProviderError {
  return new ProviderError(`The content filter ended the reply: ${reason}.`);
}

/** An error that came inside a successful response. */
export function reportedError(error: unknown): ProviderError {
  const { code, status } = Object(error);
  const httpStatus = [code, status].map(Number).find((value) => value >= 400 && value < 600);
  return new ProviderError(typeof error === 'string' ? error : JSON.stringify(error), httpStatus);
}
