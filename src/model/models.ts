// The one way to a model: pick the provider, retry, fall back, and fail with a message fit for a chat.
import { readFile } from 'node:fs/promises';
import { pause } from '../util/async.ts';
import { UserError } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import { nearest } from '../util/nearest.ts';
import type { Text } from '../util/text.ts';
import { compatibleProvider } from './compatible/provider.ts';
import { diagnose, failures } from './diagnose.ts';
import { ContentFiltered, ModelError } from './errors.ts';
import { withImagesThatFit } from './images.ts';
import { Lessons } from './lessons.ts';
import {
  type Effort,
  imagesIn,
  type MediaFile,
  type ModelReply,
  type ModelRequest,
  type Models,
  type ProviderConfig,
} from './model.ts';
import type { Attempt, Prompt, Provider, Target } from './provider.ts';
import { toReply } from './reply.ts';
import { retryDelay, watched } from './retry.ts';
import { modelTexts, troubleTexts } from './texts.ts';

export interface ModelsOptions {
  providers: Readonly<Record<string, ProviderConfig>>;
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
  lessons: Lessons;
}

type Send<Result> = (provider: Provider, target: Target, prompt: Prompt, attempt: Attempt) => Promise<Result>;

/** At these efforts a model may think for many minutes, and show none of it. */
const thinksLong: readonly Effort[] = ['high', 'xhigh', 'max'];

async function loadProvider(config: ProviderConfig, demo: Provider): Promise<Provider> {
  if (config.type === 'openai-compatible') return compatibleProvider(config);
  if (config.type === 'demo') return demo;
  return (await import('./sdk/provider.ts')).sdkProvider(config.type, config);
}

export function splitModel(model: string): { providerId: string; modelId: string } {
  const [providerId = '', ...rest] = model.split('/');
  return { providerId, modelId: rest.join('/') };
}

export function createModels(options: ModelsOptions): Models {
  const { log, retryDelaysMs = [1000, 3000, 9000], idleTimeoutMs = 300_000 } = options;
  const providers: Models['providers'] = { demo: { type: 'demo' }, ...options.providers };
  const routes = new Map<string, Route>();

  function configFor(model: string, refuse: (text: Text) => Error): ProviderConfig {
    const { providerId, modelId } = splitModel(model);
    const ids = Object.keys(providers);
    if (!providerId || !/^\S+$/.test(modelId)) throw refuse(modelTexts.malformed(model, ids));
    const config = ids.includes(providerId) && providers[providerId];
    if (!config) throw refuse(modelTexts.unknownProvider(providerId, ids, nearest(providerId, ids)));
    return config;
  }

  function routeTo(model: string): Route {
    const known = routes.get(model);
    if (known) return known;
    const config = configFor(model, (text) => new ModelError('unknown-model', text));
    const route = {
      model,
      ...splitModel(model),
      config,
      provider: loadProvider(config, options.demo),
      lessons: new Lessons(),
    };
    routes.set(model, route);
    return route;
  }

  async function persist<Result>(
    route: Route,
    prompt: Prompt,
    signal: AbortSignal,
    send: Send<Result>,
    retries = 0,
  ): Promise<Result> {
    const { model, modelId, config, lessons } = route;
    const target = { model, modelId, quirks: lessons.quirks };
    const sent = lessons.adapt(prompt);
    try {
      const provider = await route.provider;
      const patienceMs = idleTimeoutMs * (sent.effort && thinksLong.includes(sent.effort) ? 3 : 1);
      return await watched(signal, patienceMs, (attempt) => send(provider, target, sent, attempt));
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof ModelError) throw error;
      const diagnosis = diagnose(error, config, imagesIn(sent.messages).length > 0);
      const { trouble, status, detail } = diagnosis;

      const lesson = lessons.learn(diagnosis, sent, target.quirks);
      if (lesson) {
        log.info(`The model ${model} refused a request, which is being sent again with a change.`, { lesson, detail });
        return persist(route, prompt, signal, send, retries);
      }
      const delayMs = retryDelay(diagnosis, retries, retryDelaysMs);
      if (delayMs === undefined) {
        const text = troubleTexts[trouble](model);
        const failure =
          trouble === 'filtered'
            ? new ContentFiltered(model, text, { cause: detail })
            : new ModelError(failures[trouble], text, { cause: detail });
        log.warn(failure.message, { status, detail });
        throw failure;
      }
      log.info(`The model ${model} failed, and will be tried again in ${delayMs} ms.`, { status, detail });
      await pause(delayMs, signal);
      return persist(route, prompt, signal, send, retries + 1);
    }
  }

  async function generate(request: ModelRequest): Promise<ModelReply> {
    const errors: ModelError[] = [];
    const prompt = { ...request, messages: await withImagesThatFit(request.messages) };
    for (const model of new Set([request.model, ...(request.fallbacks ?? [])])) {
      try {
        const raw = await persist(routeTo(model), prompt, request.signal, (provider, ...rest) =>
          provider.generate(...rest),
        );
        return toReply(model, request, raw);
      } catch (error) {
        // The cure for an overflow is compaction, not another model.
        if (!(error instanceof ModelError) || error.failure === 'overflow') throw error;
        errors.push(error);
      }
    }
    // A refusal can be mended, which is of more use than news of another model's outage.
    throw errors.find((error) => error instanceof ContentFiltered) ?? errors[0];
  }

  async function transcribe(model: string, { path, mediaType }: MediaFile, signal: AbortSignal): Promise<string> {
    const route = routeTo(model);
    const content = await readFile(path).catch((cause: unknown) => {
      throw new ModelError('rejected', modelTexts.audioGone, { cause });
    });
    return persist(route, { system: '', messages: [] }, signal, async (provider, target, _prompt, attempt) => {
      if (!provider.transcribe) throw new ModelError('rejected', modelTexts.cannotTranscribe(model));
      return (await provider.transcribe(target, { content, mediaType }, attempt)).trim();
    });
  }

  return { providers, check: (model) => void configFor(model, (text) => new UserError(text)), generate, transcribe };
}
