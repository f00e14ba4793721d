import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { assemble } from '../../src/app.ts';
import { openDeployment } from '../../src/deployment/open.ts';
import { createLog } from '../../src/util/logger.ts';
import { load } from '../config/files.ts';

const root = join(import.meta.dirname, '../..');
const read = (path) => readFileSync(join(root, path), 'utf8');
const manual = readdirSync(join(root, 'docs')).flatMap((file) => (file.endsWith('.md') ? `docs/${file}` : []));
const pages = ['README.md', 'README.zh.md', 'CHANGELOG.md', ...manual];

const configs = pages.flatMap((page) =>
  [...read(page).matchAll(/^( *)```yaml\n(.*?)```/gms)].map(([, indent, yaml], index) => ({
    page,
    number: index + 1,
    yaml: yaml.replaceAll(new RegExp(`^${indent}`, 'gm'), ''),
  })),
);

test.each(configs)('config example $number of $page is accepted', async ({ yaml }) => {
  const names = [...yaml.matchAll(/\$\{(\w+)/g)].map(([, name]) => name);
  const env = Object.fromEntries(
    names.map((name) => [name, /DATABASE/.test(name) ? 'postgres://db/errand' : 'a-value']),
  );
  const provider =
    '\nproviders: { claude: { type: anthropic, apiKey: a-value }, openai: { type: openai, apiKey: a-value }, local: { type: openai-compatible, baseUrl: "http://127.0.0.1:1/v1" } }';
  const { config } = await load(/^providers:/m.test(yaml) ? yaml : yaml + provider, { env });
  // Settings are checked against the features' declarations, which needs no database and no plugin.
  const values = { ...config.values, database: undefined, plugins: [] };
  const local = Object.create(config, { values: { value: values } });
  const log = createLog({ level: 'silent', mask: (text) => text });
  const deployment = await openDeployment(local, log);
  await expect(assemble({ config: local, log, deployment }).finally(deployment.database.close)).resolves.toBeDefined();
});

const anchorOf = (heading) =>
  heading
    .toLowerCase()
    .replace(/[^\p{L}\d _-]/gu, '')
    .replaceAll(' ', '-');

test.each(pages)('every link, source path and npm script in %s exists', (page) => {
  const text = read(page);
  const links = [...text.replace(/```.*?```|`[^`]*`/gs, '').matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]+))?\)/g)];
  const dead = links.filter(([, path, anchor]) => {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(root, target))) return true;
    return anchor && ![...read(target).matchAll(/^#+ (.*)/gm)].some(([, heading]) => anchorOf(heading) === anchor);
  });
  const paths = [...text.matchAll(/`((?:src|test|bench)\/[\w./-]+)`/g)];
  const scripts = [...text.matchAll(/npm run ([\w:-]+)/g)];
  const known = JSON.parse(read('package.json')).scripts;
  const missing = [
    ...dead,
    ...paths.filter(([, path]) => !existsSync(join(root, path))),
    ...scripts.filter(([, name]) => !(name in known)),
  ];
  expect(missing.map(([whole]) => whole)).toEqual([]);
});

test('the README links every page of the manual', () => {
  expect(manual.filter((page) => !read('README.md').includes(`](${page})`))).toEqual([]);
});
