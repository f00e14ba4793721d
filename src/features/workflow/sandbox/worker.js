// The thread that holds one script's QuickJS. It answers each request with the events of that pass.
// It is JavaScript because a worker is loaded by Node itself, from the sources as well as from the build.
import { parentPort, workerData } from 'node:worker_threads';
import { newQuickJSWASMModuleFromVariant, newVariant, RELEASE_SYNC } from 'quickjs-emscripten';
import { prelude } from './prelude.js';

/** @import { QuickJSHandle } from 'quickjs-emscripten' */
/** @import { Failure, Limits, Request } from './protocol.ts' */

/** @type {Limits} */
const limits = workerData;
const pagesPerMb = 16;
const stackBytes = 512 * 1024;

/**
 * Node's types leave WebAssembly out.
 * @type {new (pages: { initial: number, maximum: number }) => { grow(pages: number): number }}
 */
const Memory = Reflect.get(globalThis, 'WebAssembly').Memory;

// QuickJS's own memory limit misses most allocations in this build, so the WebAssembly memory is what is capped.
const wasmMemory = new Memory({ initial: 16 * pagesPerMb, maximum: limits.memoryMb * pagesPerMb });
const grow = wasmMemory.grow.bind(wasmMemory);
/** The allocator asks for more than it needs at first, so only its last answer counts. */
let outOfMemory = false;
wasmMemory.grow = (pages) => {
  outOfMemory = true;
  const before = grow(pages);
  outOfMemory = false;
  return before;
};

const quickJs = await newQuickJSWASMModuleFromVariant(newVariant(RELEASE_SYNC, { wasmMemory }));
const runtime = quickJs.newRuntime({ maxStackSizeBytes: stackBytes, interruptHandler: () => outOfMemory });
const vm = runtime.newContext();

/** @type {unknown[]} */
let events = [];
const used = { agents: 0, notes: 0, traffic: 0 };
let declarations = 0;

/** @type {(failure: Failure) => never} */
function fail(failure) {
  parentPort?.postMessage([...events, { type: 'failed', failure }]);
  process.exit();
}

const send = vm.newFunction('send', (handle) => {
  const json = vm.getString(handle);
  if (outOfMemory) fail({ kind: 'memory' });
  if (json.length > limits.message) fail({ kind: 'message' });
  const event = JSON.parse(json);
  used.traffic += json.length;
  if (event.type === 'agent') used.agents++;
  // A script can declare its `meta` again and again, so only the first is free.
  else if (event.type === 'note' || (event.type === 'meta' && declarations++ > 0)) used.notes++;
  for (const kind of /** @type {const} */ (['agents', 'notes', 'traffic']))
    if (used[kind] > limits[kind]) fail({ kind });
  events.push(event);
});
const entries = vm.callFunction(vm.evalCode(`(${prelude})`, 'prelude.js').unwrap(), vm.undefined, send).unwrap();

/**
 * Adds no line, so that errors name the script's own.
 * @type {(body: string, compileOnly: boolean) => QuickJSHandle}
 */
function load(body, compileOnly) {
  const result = vm.evalCode(`(async function () { ${body}\n})`, 'workflow.js', { strict: true, compileOnly });
  if (!result.error) return result.value;
  const { name, message, lineNumber } = vm.dump(result.error);
  return fail({ kind: 'threw', message: `${name}: ${message}`, line: lineNumber });
}

/** @type {(entry: string, ...parts: QuickJSHandle[]) => void} */
function enter(entry, ...parts) {
  vm.callMethod(entries, entry, parts).unwrap().dispose();
  for (const part of parts) part.dispose();
  runtime.executePendingJobs().unwrap();
}

parentPort?.on('message', (/** @type {Request} */ request) => {
  events = [];
  try {
    if (request.do === 'compile') load(request.body, true);
    else if (request.do === 'start') enter('start', load(request.body, false), vm.newString(request.args));
    else enter('release', vm.newNumber(request.number), vm.newString(request.result));
  } catch (error) {
    if (!outOfMemory) fail({ kind: 'threw', message: `${error}` });
  }
  if (outOfMemory) fail({ kind: 'memory' });
  parentPort?.postMessage(events);
});
