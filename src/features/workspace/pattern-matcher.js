// The thread in which a search's pattern runs. For each list, it answers with the indexes of the texts that match.
import { parentPort } from 'node:worker_threads';

parentPort?.on('message', (/** @type {{ pattern: RegExp, lists: string[][] }} */ { pattern, lists }) =>
  parentPort?.postMessage(lists.map((texts) => texts.flatMap((text, index) => (pattern.test(text) ? [index] : [])))),
);
