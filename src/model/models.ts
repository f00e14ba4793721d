// Every model call goes through here, which picks the provider, retries, falls back, and fails with a message for a
// chat.
import { readFile } from 'node:fs/promises';
import { isDeepStrictEqual } from 'node:util';
import { pause, unlessAborted } from '../util/async.ts';
import { UserError } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import { nearest } from '../util/nearest.ts';
import type { Text } from '../util/text.ts';
import { compatibleProvider } from './compatible/provider.ts';
import { diagnose } from './diagnose.ts';
import { toEmbeddings } from './embeddings.ts';
import { ContentFiltered, errorFor, ModelError } from './errors.ts';
import { FactLearner } from './facts/learner.ts';
import { listModels } from './facts/listing.ts';
import { verifyListed } from './facts/verify.ts';
import { withImagesThatFit } from './images.ts';
import {
  type Effort,
  type Embeddings,
  imagesIn,
  type MediaFile,
  type ModelReply,
  type ModelRequest,
  type Models,
  type ProviderConfig,
  type Usage,
} from './model.ts';
import { type Attempt, type Prompt, type Provider, ProviderError, type RawReply, type Target } from './provider.ts';
import { bytesPerToken, estimateUsage, toReply } from './reply.ts';
import { retryDelay, withIdleTimeout } from './retry.ts';
import { amend, Workarounds } from './workarounds.ts';

export interface ModelsOptions {
  /** Read at each use, so it may be a getter that follows the config. */
  readonly providers: Readonly<Record<string, ProviderConfig>>;
  /** Answers for the providers of the type `demo`. */
  demo: Provider;
  log: Log;
  /** The wait before each retry of one model. */
  retryDelaysMs?: readonly number[];
  /** How long a server may send nothing but keep-alives. Local models can take minutes to read a long prompt. */
  idleTimeoutMs?: number;
}

interface Route {
  model: string;
  modelId: string;
  config: ProviderConfig;
  provider: Promise<Provider>;
  workarounds: Workarounds;
  learner: FactLearner;
}

type Send<Result> = (provider: Provider, target: Target, prompt: Prompt, attempt: Attempt) => Promise<Result>;

/** At these efforts a model may think for many minutes, and show none of it. */
const thinksLong: readonly Effort[] = ['high', 'xhigh', 'max'];

const texts = {
  malformed: (model: string, providers: string[]): Text => ({
    en: `"${model}" is not a model name. Write it as provider/model, where the provider is one of: ${providers.join(', ')}.`,
    zh: `“${model}”不是有效的模型名。请写成“服务商/模型”，可用的服务商有：${providers.join('、')}。`,
  }),
  unknownProvider: (id: string, providers: string[], guess?: string): Text => ({
    en: `There is no provider "${id}".${guess ? ` Did you mean "${guess}"?` : ''} The providers are: ${providers.join(', ')}.`,
    zh: `没有名为“${id}”的服务商。${guess ? `是想写“${guess}”吗？` : ''}可用的服务商有：${providers.join('、')}。`,
  }),
  cannotTranscribe: (model: string): Text => ({
    en: `${model} cannot transcribe audio. The owner should set transcription.model to a speech model.`,
    zh: `${model} 不能转写语音。请主人把 transcription.model 设为语音模型。`,
  }),
  cannotEmbed: (model: string): Text => ({
    en: `${model} makes no embeddings. The owner should set embedding.model to a model of another provider.`,
    zh: `${model} 不能生成向量。请主人把 embedding.model 设为其他服务商的模型。`,
  }),
  audioGone: {
    en: 'The recording is no longer here. Please send it again.',
    zh: '这段录音已经不在了，请再发一次。',
  } satisfies Text,
};

async function loadProvider(config: ProviderConfig, demo: Provider): Promise<Provider> {
  if (config.type === 'openai-compatible') return compatibleProvider(config);
  if (config.type === 'demo') return demo;
  return (await import('./sdk/provider.ts')).sdkProvider(config.type, config);
}

/** Sends one try, and reports what it may have cost if it gives no reply. */
function generateFor({ signal, onUnfinished }: ModelRequest): Send<RawReply> {
  return async (provider, target, prompt, attempt) => {
    let received = 0;
    const onProgress = (characters: number): void => {
      received += characters;
      attempt.onProgress(characters);
    };
    try {
      return await provider.generate(target, prompt, { ...attempt, onProgress });
    } catch (error) {
      if (received > 0 || signal.aborted)
        onUnfinished?.({ model: target.model, usage: estimateUsage(prompt, Math.ceil(received / bytesPerToken)) });
      throw error;
    }
  };
}

export function splitModel(model: string): { providerId: string; modelId: string } {
  const [providerId = '', ...rest] = model.split('/');
  return { providerId, modelId: rest.join('/') };
}

export function createModels(options: ModelsOptions): Models {
  const { log, retryDelaysMs = [1000, 3000, 9000], idleTimeoutMs = 300_000 } = options;
  const routes = new Map<string, Route>();
  let given: ModelsOptions['providers'] | undefined;
  let all: Models['providers'] = {};

  /** Forgets what was learnt about a provider that has changed. A call that is under way keeps its route. */
  function providers(): Models['providers'] {
    if (given === options.providers) return all;
    given = options.providers;
    all = { demo: { type: 'demo' }, ...given };
    for (const [model, { config }] of routes)
      if (!isDeepStrictEqual(config, all[splitModel(model).providerId])) routes.delete(model);
    return all;
  }

  function configFor(model: string, refuse: (text: Text) => Error): ProviderConfig {
    const { providerId, modelId } = splitModel(model);
    const ids = Object.keys(providers());
    if (!providerId || !/^\S+$/.test(modelId)) throw refuse(texts.malformed(model, ids));
    const config = ids.includes(providerId) && providers()[providerId];
    if (!config) throw refuse(texts.unknownProvider(providerId, ids, nearest(providerId, ids)));
    return config;
  }

  function routeTo(model: string): Route {
    const config = configFor(model, (text) => new ModelError('unknown-model', text));
    const known = routes.get(model);
    if (known) return known;
    const route = {
      model,
      ...splitModel(model),
      config,
      provider: loadProvider(config, options.demo),
      workarounds: new Workarounds(),
      learner: new FactLearner(config, splitModel(model).modelId),
    };
    routes.set(model, route);
    return route;
  }

  async function sendWithRetries<Result>(
    route: Route,
    prompt: Prompt,
    signal: AbortSignal,
    send: Send<Result>,
    { retries, amendments } = { retries: 0, amendments: 0 },
  ): Promise<Result> {
    const { model, modelId, config, workarounds, learner } = route;
    // Transcriptions and embeddings have no messages, and need no facts.
    const learning = prompt.messages.length > 0 && learner.refresh();
    if (learning) await unlessAborted(learning, signal);
    const { outputTokens } = workarounds;
    const facts = outputTokens ? { ...learner.known, outputTokens } : learner.known;
    const target = { model, modelId, quirks: workarounds.quirks, facts };
    const sent = workarounds.adapt(prompt);
    try {
      // Some servers would drop the images in silence, and let the model guess.
      if (facts.seesImages === false && imagesIn(sent.messages).length > 0)
        throw new ProviderError('Its server says that it takes no images.', 400);
      const provider = await route.provider;
      const timeoutMs = idleTimeoutMs * (sent.effort && thinksLong.includes(sent.effort) ? 3 : 1);
      return await withIdleTimeout(signal, timeoutMs, (attempt) => send(provider, target, sent, attempt));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ModelError) throw error;
      const diagnosis = diagnose(error, config, imagesIn(sent.messages).length > 0);
      const { trouble, status, detail } = diagnosis;

      const workaround = workarounds.learn(diagnosis, sent, target.quirks);
      if (workaround) {
        log.info(`The model ${model} refused a request, which is being sent again with a change.`, {
          workaround,
          detail,
        });
        return sendWithRetries(route, prompt, signal, send, { retries, amendments });
      }
      const amended = amend(prompt, diagnosis, amendments);
      if (amended) return sendWithRetries(route, amended, signal, send, { retries, amendments: amendments + 1 });
      if (trouble === 'overflow') learner.overflowed(diagnosis.tokenLimit);
      const delayMs = retryDelay(diagnosis, retries, retryDelaysMs);
      if (delayMs === undefined) {
        const failure = errorFor(trouble, model, detail);
        log.warn(failure.message, { status, detail });
        throw failure;
      }
      log.info(`The model ${model} failed, and will be tried again in ${delayMs} ms.`, { status, detail });
      await pause(delayMs, signal);
      return sendWithRetries(route, prompt, signal, send, { retries: retries + 1, amendments });
    }
  }

  async function generate(request: ModelRequest): Promise<ModelReply> {
    const errors: ModelError[] = [];
    const prompt = { ...request, messages: await withImagesThatFit(request.messages) };
    for (const model of new Set([request.model, ...(request.fallbacks ?? [])])) {
      try {
        const raw = await sendWithRetries(routeTo(model), prompt, request.signal, generateFor(request));
        return toReply(model, request, raw);
      } catch (error) {
        // An overflow goes straight to the caller, which compacts the history and tries the same model again.
        if (!(error instanceof ModelError) || error.failure === 'overflow') throw error;
        errors.push(error);
      }
    }
    // The caller can recover from a content filter's refusal, so that error wins over another model's outage.
    throw errors.find((error) => error instanceof ContentFiltered) ?? errors[0];
  }

  async function transcribe(
    model: string,
    { path, mediaType }: MediaFile,
    signal: AbortSignal,
    onUsage?: (usage: Usage) => void,
  ): Promise<string> {
    const route = routeTo(model);
    const content = await readFile(path).catch((cause: unknown) => {
      throw new ModelError('rejected', texts.audioGone, { cause });
    });
    return sendWithRetries(route, { system: '', messages: [] }, signal, async (provider, target, _prompt, attempt) => {
      if (!provider.transcribe) throw new ModelError('rejected', texts.cannotTranscribe(model));
      const { text, usage } = await provider.transcribe(target, { content, mediaType }, attempt);
      onUsage?.(usage ?? { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 });
      return text.trim();
    });
  }

  async function embed(model: string, inputs: readonly string[], signal: AbortSignal): Promise<Embeddings> {
    return sendWithRetries(
      routeTo(model),
      { system: '', messages: [] },
      signal,
      async (provider, target, _, attempt) => {
        if (!provider.embed) throw new ModelError('rejected', texts.cannotEmbed(model));
        return toEmbeddings(inputs, await provider.embed(target, inputs, attempt));
      },
    );
  }

  function learn(model: string): Promise<void> | undefined {
    // `generate` reports a name that leads nowhere.
    const isUsable = Object.hasOwn(providers(), splitModel(model).providerId) && /^[^/]+\/\S+$/.test(model);
    return isUsable ? routeTo(model).learner.refresh() : undefined;
  }

  const listedBy = async (config?: ProviderConfig): ReturnType<typeof listModels> =>
    config && config.type !== 'demo' ? listModels(config).catch(() => []) : [];

  async function verify(model: string, needs?: { tools: boolean }): Promise<void> {
    const config = configFor(model, (text) => new UserError(text));
    verifyListed(splitModel(model), await listedBy(config));
    if (!needs?.tools) return;
    await learn(model);
    if (routeTo(model).learner.known.callsTools === false) throw errorFor('noTools', model, 'Its server says so.');
  }

  return {
    get providers() {
      return providers();
    },
    check: (model) => void configFor(model, (text) => new UserError(text)),
    list: async (providerId) => (await listedBy(providers()[providerId])).map(({ id }) => id),
    verify,
    learn,
    factsOf: (model) => routes.get(model)?.learner.known ?? {},
    generate,
    transcribe,
    embed,
  };
}
