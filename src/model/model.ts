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
  /** The context to ask of a server that lets the client choose. 0 leaves it to Errand. Default: as last time. */
  contextTokens?: number;
  signal: AbortSignal;
  /** Gets the whole text so far, which starts afresh on a retry. */
  onText?(text: string): void;
  /** Gets an estimate for each try that was stopped, or that failed after its answer had begun. */
  onUnfinished?(spent: Spent): void;
}

export type Spent = Pick<ModelReply, 'model' | 'usage'>;

export interface Usage {
  /** Every prompt token, the cached ones included. */
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** How much of the input was sound, where the provider reports it. Sound has a price of its own. */
  audioTokens?: number;
  audioSeconds?: number;
  /** In US dollars, where the provider reports it. */
  cost?: number;
}

/** What is known of a model. Whatever is missing is unknown. */
export interface ModelFacts {
  contextTokens?: number;
  outputTokens?: number;
  callsTools?: boolean;
  seesImages?: boolean;
  /** Its template may open `<think>` in the prompt, so that its thoughts come with no tag before them. */
  mayThinkAloud?: true;
  /** A server that needs treatment of its own. */
  server?: 'ollama' | 'lm-studio' | 'openrouter';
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

/** In US dollars for a million tokens. Without `cachedInput`, cached tokens cost as much as others. */
export type Price = { input: number; output: number; cachedInput?: number };

export interface Embeddings {
  /** One for each text, all of one length. */
  vectors: number[][];
  /** Estimated where the server reports none. */
  usage: Usage;
}

export type ProviderConfig = {
  type: 'openai-compatible' | 'openai' | 'anthropic' | 'google' | 'demo';
  baseUrl?: string;
  apiKey?: string;
  headers?: Record<string, string>;
  /** By model id. */
  prices?: Record<string, Price>;
};

export interface Models {
  /** The configured providers by id, and the built-in `demo`. */
  readonly providers: Readonly<Record<string, ProviderConfig>>;
  /** Throws a `UserError` unless `model` is well formed and names one of `providers`. */
  check(model: string): void;
  /** The ids of the models that a provider lists. Empty if it keeps no list or cannot be reached. */
  list(providerId: string): Promise<string[]>;
  /** Rejects with a `UserError` if the provider's list lacks `model`, or says that it lacks tools that are needed. */
  verify(model: string, needs?: { tools: boolean }): Promise<void>;
  /** Brings `factsOf` up to date. Gives nothing to wait for if it is, and never rejects. */
  learn(model: string): Promise<void> | undefined;
  factsOf(model: string): ModelFacts;
  /** Rejects with a `ModelError` once retries and fallbacks are used up, or with the signal's reason. */
  generate(request: ModelRequest): Promise<ModelReply>;
  /** `onUsage` is told what the provider counted, which is all zeros if it said nothing. */
  transcribe(model: string, audio: MediaFile, signal: AbortSignal, onUsage?: (usage: Usage) => void): Promise<string>;
  embed(model: string, texts: readonly string[], signal: AbortSignal): Promise<Embeddings>;
}
