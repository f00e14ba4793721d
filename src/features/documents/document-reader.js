// The process that reads one file from its input, and prints what it holds as JSON.
// A thread does the reading, so that this one is free to watch the time and the memory.
import { writeSync } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';
import { readContent } from './document-formats.js';
import { problemOf } from './document-limits.js';
import { search } from './document-search.js';

/** @import { Job } from './document-limits.js' */

/** An ordinary exit would wait for the thread, which may be stuck. @param {'time' | 'memory'} limit */
function giveUp(limit) {
  writeSync(2, limit);
  process.kill(process.pid, 'SIGKILL');
}

/** @param {Job} job */
async function supervise(job) {
  const { ms, memoryMiB } = job.limits;
  setTimeout(() => giveUp('time'), ms);
  setInterval(() => process.memoryUsage.rss() > memoryMiB * 2 ** 20 && giveUp('memory'), 20);
  const input = { job, content: await buffer(process.stdin) };
  // The libraries' warnings must not end up in the answer.
  new Worker(new URL(import.meta.url), { workerData: input, stdout: true, stderr: true })
    .once('message', (answer) => process.stdout.write(answer, () => process.exit()))
    .once('error', (error) => {
      if (Object(error).code === 'ERR_WORKER_OUT_OF_MEMORY') giveUp('memory');
      throw error;
    });
}

/** @param {{ job: Job, content: Uint8Array }} input */
async function read({ job, content }) {
  const { text, pictures = [], hasMore } = await readContent(Buffer.from(content), job);
  const { characters } = job.limits;
  return {
    hasMore,
    text: text.length > characters ? `${text.slice(0, characters)}\n[It goes on, and the rest was not read.]` : text,
    pictures: pictures.map(({ mediaType, content }) => ({
      mediaType,
      base64: Buffer.from(content).toString('base64'),
    })),
  };
}

/** @param {{ job: Job, content: Uint8Array }} input */
async function find({ job, content }) {
  const input = Buffer.from(content);
  const sought = JSON.parse(input.toString('utf8', 0, job.soughtBytes));
  return { found: await search(input.subarray(job.soughtBytes), sought, job) };
}

/** @param {unknown} error */
const errorAnswer = (error) => ({ problem: problemOf(error), format: Object(error).format });

if (isMainThread) await supervise(JSON.parse(process.argv[2] ?? ''));
else
  parentPort?.postMessage(
    JSON.stringify(await (workerData.job.soughtBytes ? find : read)(workerData).catch(errorAnswer)),
  );
