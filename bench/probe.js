// Preloaded into each measured process, to tell the benchmark its memory and CPU time.
import { isMainThread } from 'node:worker_threads';

if (isMainThread && process.send) {
  process.on('message', (message) => {
    // It takes --expose-gc.
    if (message === 'held') {
      globalThis.gc();
      const { heapUsed, external } = process.memoryUsage();
      process.send((heapUsed + external) / 2 ** 20);
      return;
    }
    const { user, system } = process.cpuUsage();
    process.send({ mebibytes: process.memoryUsage.rss() / 2 ** 20, cpuMs: (user + system) / 1000 });
  });
  process.channel.unref();
}
