// Prints a PDF's text as JSON. A thread reads it, so that this one is free to watch the time and the memory.
import { readFile } from 'node:fs/promises';
import { json } from 'node:stream/consumers';
import { isMainThread, parentPort, Worker, workerData } from 'node:worker_threads';

/** @typedef {{ path: string, ms: number, memoryBytes: number, characters: number }} Job */

/** @param {Job} job */
function supervise(job) {
  const die = () => process.kill(process.pid, 'SIGKILL');
  setTimeout(die, job.ms).unref();
  setInterval(() => process.memoryUsage.rss() > job.memoryBytes && die(), 20).unref();
  // The library's warnings must not end up in the answer.
  const worker = new Worker(new URL(import.meta.url), { workerData: job, stdout: true, stderr: true });
  worker.once('message', (answer) => process.stdout.write(JSON.stringify(answer), () => process.exit()));
}

/** @param {Job} job */
async function read({ path, characters }) {
  const { getDocumentProxy } = await import('unpdf');
  const pdf = await getDocumentProxy(new Uint8Array(await readFile(path)), { verbosity: 0 });
  let text = '';
  let read = 0;
  while (read < pdf.numPages && text.length < characters) {
    const page = await pdf.getPage(++read);
    const { items } = await page.getTextContent();
    text += `${items.map((item) => ('str' in item ? item.str + (item.hasEOL ? '\n' : '') : '')).join('')}\n\n`;
    page.cleanup();
  }
  return { text: text.slice(0, characters).trim(), read, pages: pdf.numPages };
}

if (isMainThread) supervise(/** @type {Job} */ (await json(process.stdin)));
else parentPort?.postMessage(await read(workerData));
