// No list says what each server accepts, so Errand learns workarounds from its refusals and keeps them until the
// process ends. A request is sent again only after a new workaround is learned, so the resending always ends.

import type { Diagnosis } from './diagnose.ts';
import { type Effort, freshMessages, imagesIn, type Message } from './model.ts';
import type { Prompt, Quirk } from './provider.ts';

const refusedImage = '[An image was here, but you cannot see it.]';

const quirkWordings: [Quirk, RegExp][] = [
  ['no-stream-options', /stream_options/],
  ['max-completion-tokens', /use .?max_completion_tokens/i],
  ['no-cache-marks', /cache_control/],
  ['no-output-limit', /max_?(output_?|completion_)?tokens/i],
  ['reasoning-required', /reasoning_content.{0,80}(passed back|missing|required)|missing.{0,20}reasoning_content/i],
  ['no-reasoning-echo', /reasoning(_content)?\b.{0,80}(unsupported|not permitted)|extra_forbidden.{0,80}reasoning/i],
  ['signature-required', /missing a .?thought_signature/i],
  ['short-call-ids', /tool.call.id.{0,120}length (of )?9/i],
  ['alternating-roles', /roles must alternate|successive user|role .user. after role .tool/i],
];
const aboutEffort = /effort|thinking.?(level|budget|config)|support thinking|think value|adaptive thinking/i;
const aboutSignatures = /signature|bound to a different|encrypted.content|thinking.{0,40}block|type .reasoning/i;
const lowerEffort: Partial<Record<Effort, Effort>> = { max: 'xhigh', xhigh: 'high' };
const mostRefusedImages = 10_000;

/** Such a refusal names the limit, and often also the larger number that was asked for. */
function outputLimitIn(detail: string): number | undefined {
  const numbers = (detail.match(/(?<![\w-])\d{4,6}(?![\w-])/g) ?? []).map(Number).filter((tokens) => tokens > 1024);
  return numbers.length > 0 ? Math.min(...numbers) : undefined;
}

/** For chat templates that want user and assistant strictly in turn. */
function alternate(messages: readonly Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === 'user' && last?.role === 'user') {
      turns.splice(-1, 1, { role: 'user', text: `${last.text}\n\n${message.text}`, images: imagesIn([last, message]) });
    } else if (message.role === 'user' && last?.role === 'tool') {
      turns.push({ role: 'assistant', text: '', calls: [] }, message);
    } else turns.push(message);
  }
  return turns;
}

const fewestAffordableTokens = 256;
const mostAmendments = 2;

/** Changes one request after a refusal that says nothing about later ones. Gives nothing if no change would help. */
export function amend(prompt: Prompt, { trouble, detail }: Diagnosis, amendments: number): Prompt | undefined {
  if (amendments >= mostAmendments) return undefined;
  const affordable = trouble === 'credit' ? Number(/can only afford (\d+)/.exec(detail)?.[1]) : 0;
  if (affordable >= fewestAffordableTokens) return { ...prompt, maxOutputTokens: affordable };
  if (trouble !== 'badCall') return undefined;
  // The server drops the reply, so this is all that the model learns of its mistake.
  const reason = /"(?:message|error)":\s*("(?:[^"\\]|\\.){1,400}")/.exec(detail)?.[1] ?? 'It could not be read.';
  const advice = prompt.tools?.length
    ? 'Call only the tools on offer, with JSON arguments that fit their schemas.'
    : 'No tools are on offer, so answer in text.';
  const text = `[The server refused your tool call, and nothing was run: ${reason} ${advice}]`;
  return { ...prompt, messages: [...prompt.messages, { role: 'user', text }] };
}

/** What one model has refused so far. */
export class Workarounds {
  quirks: ReadonlySet<Quirk> = new Set();
  /** The output limit that a refusal has named. */
  outputTokens?: number;
  readonly #efforts = new Set<Effort>();
  readonly #imagePaths = new Set<string>();
  readonly #replays = new WeakSet<object>();

  /** The prompt without what would be refused again. */
  adapt(prompt: Prompt): Prompt {
    const messages = prompt.messages.map((message) => this.#adaptMessage(message));
    return {
      ...prompt,
      messages: this.quirks.has('alternating-roles') ? alternate(messages) : messages,
      effort: this.#adaptEffort(prompt.effort),
      maxOutputTokens: this.quirks.has('no-output-limit') ? undefined : prompt.maxOutputTokens,
    };
  }

  /** Learns from the refusal of a prompt that was sent with `quirks`. Returns the workaround, if there is a new one. */
  learn({ trouble, detail, status }: Diagnosis, sent: Prompt, quirks: ReadonlySet<Quirk>): string | undefined {
    if (trouble === 'image') return this.#learnImages(sent.messages);
    // A chat template that raises an error comes back as a 500.
    if (trouble !== 'rejected' && status !== 500) return undefined;

    const quirk = quirkWordings.find(([known, wording]) => !quirks.has(known) && wording.test(detail))?.[0];
    if (quirk) {
      if (quirk === 'no-output-limit') this.outputTokens = outputLimitIn(detail);
      this.quirks = new Set([...this.quirks, quirk]);
      return quirk;
    }
    if (sent.effort && aboutEffort.test(detail)) {
      this.#efforts.add(sent.effort);
      return `no effort "${sent.effort}"`;
    }
    const replayed = sent.messages.filter((message) => message.role === 'assistant' && message.replay);
    if (replayed.length === 0 || !aboutSignatures.test(detail)) return undefined;
    for (const message of replayed) this.#replays.add(message);
    return 'no earlier thinking';
  }

  /**
   * A refused image that a person just sent fails this request, so that they are told. Later requests leave it out.
   * One that a tool gave is left out at once, so that the turn goes on.
   */
  #learnImages(messages: readonly Message[]): string | undefined {
    const fresh = imagesIn(freshMessages(messages));
    if (this.#imagePaths.size > mostRefusedImages) this.#imagePaths.clear();
    for (const { path } of fresh.length > 0 ? fresh : imagesIn(messages)) this.#imagePaths.add(path);
    if (fresh.length === 0) return 'no earlier images';
    return freshMessages(messages).some(({ role }) => role === 'tool') ? 'no images from tools' : undefined;
  }

  #adaptEffort(effort: Effort | undefined): Effort | undefined {
    return effort && this.#efforts.has(effort) ? this.#adaptEffort(lowerEffort[effort]) : effort;
  }

  #adaptMessage(message: Message): Message {
    if (message.role === 'assistant' && this.#replays.has(message)) return { ...message, replay: undefined };
    if (message.role !== 'user' || !message.images) return message;
    const images = message.images.filter(({ path }) => !this.#imagePaths.has(path));
    if (images.length === message.images.length) return message;
    return { role: 'user', text: `${message.text}\n${refusedImage}`, images };
  }
}
