// What the rest of Errand knows about models. Nothing outside this folder knows a provider's protocol.
import type { Json } from '../util/json.ts';

/** The rule-based guide, which needs no provider. */
export const builtInModel = 'demo/guide';

export const efforts = ['low', 'medium', 'high', 'xhigh', 'max'] as const;
export type Effort = (typeof efforts)[number];

export const mostCallsPerReply = 128;

export interface ToolCall {
  /** Never empty, and unique within its reply. */
  id: string;
  name: string;
  /** As the model wrote them, which may not be valid JSON. */
  arguments: string;
}

export interface MediaFile {
  path: string;
  mediaType: string;
}

export interface UserMessage {
  role: 'user';
  text: string;
  images?: MediaFile[];
}

export interface AssistantMessage {
  role: 'assistant';
  text: string;
  calls: ToolCall[];
  /** Reasoning and signatures that the provider wants back. Only the model layer reads it. */
  replay?: Json;
}

export interface ToolMessage {
  role: 'tool';
  callId: string;
  name: string;
  text: string;
  isError?: boolean;
}

/**
 * Each call's result directly follows its assistant message, in any order. User messages may follow one another.
 * A message object never changes, so its encoding can be cached by identity.
 */
export type Message = UserMessage | AssistantMessage | ToolMessage;

/** What has come since the model last spoke. */
export function freshMessages(messages: readonly Message[]): Message[] {
  return messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
}

export function imagesIn(messages: readonly Message[]): MediaFile[] {
  return messages.flatMap((message) => (message.role === 'user' && message.images) || []);
}

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: Json;
}

export interface ModelRequest {
  /** `<provider id>/<model id>`. */
  model: string;
  /** Tried in order once `model` has used up its retries. */
  fallbacks?: readonly string[];
  system: string;
  messages: readonly Message[];
  tools?: readonly ToolSpec[];
  effort?: Effort;
  maxOutputTokens?: number;
  signal: AbortSignal;
  /** Gets the whole text so far, which starts afresh on a retry. */
  onText?(text: string): void;
}

export interface Usage {
  /** Every prompt token, the cached ones included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface ModelReply {
  /** The model that answered, which may be a fallback. */
  model: string;
  message: AssistantMessage;
  /** Estimated where the server reports none. */
  usage: Usage;
  /** The reply was cut off at the output limit. */
  truncated?: boolean;
}

export type ProviderConfig = {
  type: 'openai-compatible' | 'openai' | 'anthropic' | 'google' | 'demo';
  baseUrl?: string;
  apiKey?: string;
  headers?: Record<string, string>;
};

export interface Models {
  /** The configured providers by id, and the built-in `demo`. */
  readonly providers: Readonly<Record<string, ProviderConfig>>;
  /** Throws a `UserError` unless `model` is well formed and names one of `providers`. */
  check(model: string): void;
  /** Rejects with a `ModelError` once retries and fallbacks are used up, or with the signal's reason. */
  generate(request: ModelRequest): Promise<ModelReply>;
  transcribe(model: string, audio: MediaFile, signal: AbortSignal): Promise<string>;
}
