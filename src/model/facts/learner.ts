// Learns a model's limits and abilities: from its server, else from the catalog, and later from its refusals.
import type { ModelFacts, ProviderConfig } from '../model.ts';
import { isLocalServer, rootOf } from './ask-server.ts';
import { contextInCatalog } from './catalog.ts';
import { findListed, listModels } from './listing.ts';
import { askLocalServer } from './local-servers.ts';

/** A server may be restarted with another context, and an account's limits may be raised. */
const freshForMs = 10 * 60_000;

/** These leave a model's thoughts in its text, unless they are started with a reasoning parser. */
const enginesWithoutParser = ['vllm', 'sglang'];

async function fromServer(config: ProviderConfig, modelId: string): Promise<ModelFacts> {
  const listed = findListed(await listModels(config), modelId);
  if (!listed) return {};
  const { id, aliases, owner, ...facts } = listed;
  const mayBeLocal = config.type === 'openai-compatible' && !facts.contextTokens;
  const known = (mayBeLocal && (await askLocalServer(config, listed))) || facts;
  return enginesWithoutParser.includes(owner ?? '') ? { ...known, mayThinkAloud: true } : known;
}

export class FactLearner {
  readonly #config: ProviderConfig;
  readonly #modelId: string;
  #facts: ModelFacts = {};
  #freshUntil = 0;
  #asking?: Promise<void>;
  #inCatalog?: Promise<number | undefined>;
  #refusedAbove?: { tokens: number; until: number };

  constructor(config: ProviderConfig, modelId: string) {
    this.#config = config;
    this.#modelId = modelId;
  }

  get known(): ModelFacts {
    const refused = this.#refusedAbove;
    if (!refused || refused.until < Date.now()) return this.#facts;
    return { ...this.#facts, contextTokens: Math.min(refused.tokens, this.#facts.contextTokens ?? refused.tokens) };
  }

  /** Gives nothing to wait for while what is known is fresh. Never rejects. */
  refresh(): Promise<void> | undefined {
    if (this.#config.type === 'demo' || Date.now() < this.#freshUntil) return undefined;
    this.#asking ??= this.#ask().finally(() => {
      this.#asking = undefined;
    });
    return this.#asking;
  }

  /** The server has refused a request as too long, and may have named its limit. */
  overflowed(tokens: number | undefined): void {
    if (tokens) this.#refusedAbove = { tokens, until: Date.now() + 6 * freshForMs };
    if (this.#facts.contextTokens) this.#freshUntil = 0;
  }

  async #ask(): Promise<void> {
    let isSettled = true;
    const facts = await fromServer(this.#config, this.#modelId).catch((error) => {
      // A server that is down is asked again at once. One that hangs would hold up every request.
      isSettled = error?.name === 'TimeoutError';
      return this.#facts;
    });
    if (facts.server === 'lm-studio' && !facts.contextTokens) isSettled = false;
    this.#facts = { ...facts, contextTokens: facts.contextTokens ?? (await this.#fromCatalog(facts)) };
    if (isSettled) this.#freshUntil = Date.now() + freshForMs;
  }

  /** A model's name says nothing about the context that a local server gives it. */
  #fromCatalog({ server }: ModelFacts): Promise<number | undefined> | undefined {
    if (server || isLocalServer(this.#config)) return undefined;
    this.#inCatalog ??= contextInCatalog(rootOf(this.#config), this.#modelId).catch(() => undefined);
    return this.#inCatalog;
  }
}
