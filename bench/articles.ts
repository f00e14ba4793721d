// `npx tsx bench/articles.ts FOLDER` scores the first result of web_fetch on Zyte's article extraction benchmark
// (github.com/scrapinghub/article-extraction-benchmark). The folder holds `truth.json`, and each page as `ID.html.gz`.
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { basename, join } from 'node:path';
import { sum } from '../src/util/lists.ts';
import { median, timed } from './figures.ts';
import { owner, type RigOptions, withRig } from './rig.ts';

const [folder] = process.argv.slice(2);
if (!folder) {
  console.error('Name the folder that holds truth.json and the pages.');
  process.exit(1);
}
const truth: Record<string, { articleBody: string }> = JSON.parse(readFileSync(join(folder, 'truth.json'), 'utf8'));

/** How often each run of four words occurs. */
function shinglesOf(text: string): Map<string, number> {
  const words = text.replace(/https?:\/\/\S+/g, '').match(/[\p{L}\p{N}_]+/gu) ?? [];
  const counts = new Map<string, number>();
  for (let end = 4; end <= words.length; end++) {
    const shingle = words.slice(end - 4, end).join(' ');
    counts.set(shingle, (counts.get(shingle) ?? 0) + 1);
  }
  return counts;
}

function score(result: string, article: string): { precision: number; recall: number } {
  const [found, wanted] = [shinglesOf(result), shinglesOf(article)];
  const shared = sum([...found].map(([shingle, count]) => Math.min(count, wanted.get(shingle) ?? 0)));
  return { precision: shared / sum([...found.values()]) || 0, recall: shared / sum([...wanted.values()]) || 0 };
}

const site = createServer(({ url = '' }, response) => {
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8', 'content-encoding': 'gzip' });
  response.end(readFileSync(join(folder, `${basename(url)}.html.gz`)));
});
await once(site.listen(0, '127.0.0.1'), 'listening');
const host = `127.0.0.1:${(site.address() as AddressInfo).port}`;

let url = '';
let result = '';
const model: RigOptions['model'] = ({ results }) => {
  result = results[0]?.text ?? '';
  return result ? 'Done.' : { calls: [{ name: 'web_fetch', input: { url } }] };
};

await withRig({ model, settings: { 'web.privateHosts': host } }, async (rig) => {
  rig.start();
  const pages: { precision: number; recall: number; ms: number }[] = [];
  for (const [id, { articleBody }] of Object.entries(truth)) {
    url = `http://${host}/${id}`;
    const ms = await timed(() => rig.turn(owner, `Read ${url}`, { until: /^Done/ }));
    pages.push({ ...score(result, articleBody), ms });
    await rig.turn(owner, '/undo');
  }
  const precision = sum(pages.map((page) => page.precision)) / pages.length;
  const recall = sum(pages.map((page) => page.recall)) / pages.length;
  const f1 = (2 * precision * recall) / (precision + recall);
  console.log(
    `${pages.length} pages: F1 ${f1.toFixed(3)}, precision ${precision.toFixed(3)}, recall ${recall.toFixed(3)}`,
  );
  console.log(`The median turn took ${Math.round(median(pages.map(({ ms }) => ms)))} ms.`);
});
site.close();
