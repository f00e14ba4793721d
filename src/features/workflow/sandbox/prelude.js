// The script's side of the sandbox. The text of this function is evaluated inside QuickJS, so it can import nothing.

/**
 * Sets up the script's globals, and gives the two entry points that the worker calls.
 * @param {(event: string) => void} send
 */
export function prelude(send) {
  const { parse, stringify } = JSON;
  const textOptions = ['model', 'effort', 'agentType', 'isolation', 'label', 'phase'];
  /** @type {((result: unknown) => void)[]} */
  const settlers = [];
  /** @type {string | undefined} */
  let currentPhase;

  /** @param {import('./protocol.ts').ScriptEvent} event */
  const emit = (event) => send(stringify(event));

  /** @param {unknown} value */
  const show = (value) => (typeof value === 'string' || value instanceof Error ? `${value}` : `${stringify(value)}`);

  /** @type {(condition: unknown, message: string) => void} */
  const demand = (condition, message) => {
    if (!condition) throw new TypeError(message);
  };

  /** @param {unknown} error */
  function describe(error) {
    const line = error instanceof Error ? /workflow\.js:(\d+)/.exec(error.stack ?? '')?.[1] : undefined;
    return { message: show(error), line: line ? Number(line) : undefined };
  }

  /** @type {(prompt: string, options?: { schema?: { type?: string } }) => Promise<unknown>} */
  function agent(prompt, options) {
    demand(typeof prompt === 'string' && prompt.trim(), 'agent() needs a prompt, as text');
    demand(typeof (options ?? {}) === 'object', 'the options of agent() must be an object');
    const { schema, ...others } = options ?? {};
    demand(!schema || schema.type === 'object', "schema must be a JSON Schema with type: 'object'");
    const texts = Object.entries(others).filter(([, value]) => value !== undefined && value !== null);
    for (const [name, value] of texts) {
      demand(textOptions.includes(name), `agent() has no option ${name}. It has: schema, ${textOptions.join(', ')}`);
      demand(typeof value === 'string', `the option ${name} must be text`);
    }
    const given = { ...Object.fromEntries(texts), schema: schema ? stringify(schema) : undefined };
    emit({ type: 'agent', prompt, phase: currentPhase, ...given });
    return new Promise((settle) => settlers.push(settle));
  }

  /** @type {(where: string, work: () => unknown) => Promise<unknown>} */
  async function orNull(where, work) {
    try {
      return await work();
    } catch (error) {
      const { message, line } = describe(error);
      emit({ type: 'note', kind: 'problem', text: `${where}${line ? `, line ${line}` : ''}: ${message}` });
      return null;
    }
  }

  /** @param {unknown} list */
  const areFunctions = (list) => Array.isArray(list) && list.every((each) => typeof each === 'function');

  /** @param {(() => unknown)[]} thunks */
  function parallel(thunks) {
    demand(areFunctions(thunks), 'parallel() takes an array of functions, such as [() => agent(...)]');
    return Promise.all(thunks.map((thunk, index) => orNull(`parallel entry ${index}`, thunk)));
  }

  /** @type {(items: unknown[], ...stages: ((previous: unknown, item: unknown, index: number) => unknown)[]) => unknown} */
  function pipeline(items, ...stages) {
    demand(
      Array.isArray(items) && areFunctions(stages),
      'pipeline() takes an array, and then a function for each stage',
    );
    return Promise.all(
      items.map((item, index) =>
        orNull(`pipeline item ${index}`, async () => {
          let previous = item;
          for (const stage of stages) previous = await stage(previous, item, index);
          return previous;
        }),
      ),
    );
  }

  /** @param {unknown} title */
  function phase(title) {
    if (show(title) === currentPhase) return;
    currentPhase = show(title);
    emit({ type: 'note', kind: 'phase', text: currentPhase });
  }

  /** @param {unknown[]} parts */
  const log = (...parts) => emit({ type: 'note', kind: 'log', text: parts.map(show).join(' ') });

  /** @param {string} what */
  const missing = (what) => () => {
    throw new Error(`a workflow has no ${what}, because it must replay alike. Pass what you need in args`);
  };
  const noClock = missing('clock');
  const DateWithoutClock = new Proxy(Date, {
    apply: noClock,
    construct: (target, parts, subclass) => (parts.length > 0 ? Reflect.construct(target, parts, subclass) : noClock()),
  });
  Date.now = noClock;
  Date.prototype.constructor = DateWithoutClock;
  Math.random = missing('randomness');
  // These would show when garbage is collected.
  for (const name of ['WeakRef', 'FinalizationRegistry']) Reflect.deleteProperty(globalThis, name);
  Object.assign(globalThis, { agent, parallel, pipeline, phase, log, console: { log }, Date: DateWithoutClock });

  /** The script's first statement assigns to this. */
  const declared = {
    /** @param {{ name?: string, description?: string, phases?: (string & { title?: string })[] }} meta */
    set meta({ name = '', description = '', phases = [] }) {
      demand(typeof name === 'string' && name.trim(), 'meta needs a name');
      demand(Array.isArray(phases), 'meta.phases must be an array of titles');
      const titles = phases.map((each) => show(each?.title ?? each));
      emit({ type: 'meta', name, description: show(description), phases: titles });
    },
  };

  return {
    /** @type {(body: (this: unknown) => Promise<unknown>, args: string) => Promise<void>} */
    async start(body, args) {
      try {
        Object.assign(globalThis, { args: parse(args) });
        emit({ type: 'returned', value: stringify(await body.call(declared)) });
      } catch (error) {
        emit({ type: 'failed', failure: { kind: 'threw', ...describe(error) } });
      }
    },
    /** @type {(number: number, result: string) => void} */
    release: (number, result) => settlers[number]?.(parse(result)),
  };
}
