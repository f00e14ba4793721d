// Wraps a plugin so that what it throws, returns by mistake or never finishes harms only itself.

import type { Core } from '../../core.ts';
import type { Command, Feature } from '../../feature.ts';
import type { Handler } from '../../session/actions.ts';
import { outside } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import type { Tool } from '../../session/tool.ts';
import { specOf } from '../../session/toolbox.ts';
import { Conflict, StoreUnavailable } from '../../store/database.ts';
import { migrate } from '../../store/migrate.ts';
import { dispensable } from '../../store/store.ts';
import type { Awaitable } from '../../util/async.ts';
import { within } from '../../util/clock.ts';
import { messageOf } from '../../util/errors.ts';
import { minuteMs } from '../../util/time.ts';
import { checkEffects, hookAnswers } from './answers.ts';
import type { PluginFeature } from './kit.ts';
import { checkTool } from './shape.ts';

type Method = (...args: never[]) => unknown;

const hookMs = 10_000;
const commandMs = 30_000;
const callMs = 10 * minuteMs;
/** How long a hook that hung is not called, so that it does not delay every message. */
const restMs = 5 * minuteMs;
/** A guarded write may lose a race and be decided again, but not for ever. */
const mostConflicts = 3;

/** With `failsClosed`, a failure of one of these stops what it was asked about. */
const guards = new Set(['start', 'throttle', 'decline', 'taking', 'beforeModel', 'toolOutput', 'inherit']);

class Overdue extends Error {}

class Containment {
  readonly #core: Core;
  readonly #plugin: Feature;
  readonly #restingUntil = new Map<string, number>();
  readonly #reported = new Map<string, number>();
  readonly #conflicts = new Map<string, number[]>();
  readonly #tools = new WeakMap<Tool, Tool>();
  /** It could not start, and is left out from then on. */
  isOff = false;

  constructor(core: Core, plugin: Feature) {
    this.#core = core;
    this.#plugin = plugin;
  }

  async start(): Promise<void> {
    const { name, schema, failsClosed } = this.#plugin;
    try {
      if (schema) await migrate(this.#core.store.database, [{ name, steps: schema }]);
      await this.limit(commandMs, () => this.#plugin.start?.());
    } catch (error) {
      if (failsClosed || error instanceof StoreUnavailable) throw error;
      this.isOff = true;
      this.#core.log.error(`The plugin ${name} was left out, because it could not start: ${messageOf(error)}`);
    }
  }

  /** Gives nothing if `read` throws. */
  attempt<Result>(what: string, read: () => Result): Result | undefined {
    try {
      return this.isOff ? undefined : read();
    } catch (error) {
      this.#report(what, error);
      return undefined;
    }
  }

  limit<Result>(ms: number, work: () => Awaitable<Result>, signal?: AbortSignal): Promise<Result> {
    const late = (): Error => new Overdue(`The plugin ${this.#plugin.name} did not finish within ${ms / 1000} s.`);
    return within({ clock: this.#core.clock, ms, late, signal }, work);
  }

  hook(name: keyof typeof hookAnswers): Method {
    const isGuard = this.#plugin.failsClosed === true && guards.has(name);
    const call = (args: unknown[]): unknown => Reflect.apply(this.#plugin[name] as Method, this.#plugin, args);
    const check = (answer: unknown): unknown => (answer ? hookAnswers[name](answer) : undefined);
    if (name !== 'toolAccess')
      return (...args) => this.#await(name, isGuard, args, async () => check(await call(args)));
    // This is the one hook whose caller does not wait for a promise.
    return (...args) => {
      try {
        const answer = this.isOff ? undefined : call(args);
        if (!(answer instanceof Promise)) return check(answer);
        answer.catch((error) => this.#report(name, error));
        throw new Error('It must not be async.');
      } catch (error) {
        this.#report(name, error);
        if (this.#plugin.failsClosed) return 'withdrawn';
      }
      return undefined;
    };
  }

  tools(): Tool[] {
    const wrap = (tool: Tool): Tool => {
      const wrapped = this.#tools.get(tool) ?? this.#tool(checkTool(tool));
      this.#tools.set(tool, wrapped);
      return wrapped;
    };
    return this.attempt('tools', () => this.#plugin.tools?.map(wrap)) ?? [];
  }

  /** What a tool throws is already its call's result. That leaves what is asked of it outside a call, and hanging. */
  #tool(tool: Tool): Tool {
    const wrapped: Tool = Object.create(tool);
    for (const name of ['pin', 'check', 'riskOf', 'intent', 'present', 'caution', 'detach', 'run', 'resume'] as const) {
      const method = tool[name] as Method | undefined;
      const ms = name === 'run' || name === 'resume' ? callMs : hookMs;
      const limited = (...args: never[]): unknown => this.limit(ms, () => method?.apply(tool, args), signalIn(args[1]));
      if (method) Object.defineProperty(wrapped, name, { value: limited });
    }
    const offered: Tool['offered'] = (scope) =>
      this.attempt(`the tool ${tool.name}`, () => tool.offered?.(scope) !== false && !!specOf(tool, scope)) ?? false;
    const cancel = (input: unknown, scope: never): unknown =>
      this.#await(`${tool.name}.cancel`, false, [scope], async () =>
        checkEffects((await tool.cancel?.(input, scope)) ?? []),
      );
    const origin = tool.origin ?? outside('tool');
    return Object.defineProperties(wrapped, {
      origin: { value: origin },
      offered: { value: offered },
      cancel: { value: cancel },
    });
  }

  async #await(what: string, isGuard: boolean, args: unknown[], work: () => Promise<unknown>): Promise<unknown> {
    const { clock } = this.#core;
    const signal = signalIn(args[0]);
    const isResting = clock.now() < (this.#restingUntil.get(what) ?? 0);
    if (isResting || (this.isOff && what !== 'stop')) return undefined;
    try {
      const answer = await this.limit(hookMs, work, signal);
      return isGuard ? answer : this.#withDispensableWrites(what, answer);
    } catch (error) {
      if (isGuard || signal?.aborted || error instanceof StoreUnavailable) throw error;
      if (error instanceof Overdue) this.#restingUntil.set(what, clock.now() + restMs);
      this.#report(what, error);
      return undefined;
    }
  }

  /** A hook's writes share a commit with everyone else's, which must not fail for them. */
  #withDispensableWrites(what: string, answer: unknown): unknown {
    const terms = {
      owner: this.#plugin.name,
      mayDrop: (error: unknown): boolean => {
        if (!(error instanceof Conflict)) return true;
        const now = this.#core.clock.now();
        const recent = [...(this.#conflicts.get(what) ?? []), now].filter((at) => at > now - minuteMs);
        this.#conflicts.set(what, recent.slice(-mostConflicts));
        return recent.length >= mostConflicts;
      },
      dropped: (error: unknown): void => this.#report(`the SQL of ${what}`, error),
    };
    const mark = (list: unknown): unknown =>
      Array.isArray(list) ? list.map((each) => ('strings' in each ? dispensable(each, terms) : each)) : list;
    if (Array.isArray(answer) || typeof answer !== 'object') return mark(answer);
    return Object.fromEntries(
      Object.entries(answer ?? {}).map(([key, value]) => [key, /^(effects|changes)$/.test(key) ? mark(value) : value]),
    );
  }

  /** At most once a minute for each part, since some are called for every tool of every request. */
  #report(what: string, error: unknown): void {
    const { clock, log } = this.#core;
    if (Math.abs(clock.now() - (this.#reported.get(what) ?? 0)) < minuteMs) return;
    this.#reported.set(what, clock.now());
    log.error(`The plugin ${this.#plugin.name} failed in ${what}, which was skipped: ${messageOf(error)}`, { error });
  }
}

const signalIn = (scope: unknown): AbortSignal | undefined => (scope as Partial<Scope> | undefined)?.signal;

export function contain(core: Core, plugin: PluginFeature): Feature {
  const { name, schema, settings } = plugin;
  const containment = new Containment(core, plugin);
  const hooks = (Object.keys(hookAnswers) as (keyof typeof hookAnswers)[]).filter((hook) => plugin[hook]);
  return {
    ...Object.fromEntries(hooks.map((hook) => [hook, containment.hook(hook)])),
    name,
    schema,
    isPlugin: true,
    settings,
    start: () => containment.start(),
    get tools() {
      return containment.tools();
    },
    get adapters() {
      return containment.attempt('adapters', () => plugin.adapters);
    },
    get commands() {
      return containment.attempt('commands', () =>
        plugin.commands?.map(
          (command): Command => ({
            ...command,
            run: (args, incoming) => containment.limit(commandMs, () => command.run(args, incoming)),
            complete: () => containment.attempt(`/${command.name}`, () => command.complete?.()) ?? [],
            isOfUse: (incoming) =>
              containment.limit(hookMs, () => command.isOfUse?.(incoming) ?? true).catch(() => true),
          }),
        ),
      );
    },
    get handlers() {
      return containment.attempt('handlers', () =>
        (plugin.handlers ?? plugin.errands)?.map(
          (handler): Handler => ({
            ...handler,
            handle: (scope, payload) =>
              containment.limit(handler.slow ? callMs : commandMs, () => handler.handle(scope, payload), scope.signal),
          }),
        ),
      );
    },
  };
}
