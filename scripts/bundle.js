// Node takes longer to find and link several hundred small modules than Errand takes to start, so they are joined.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, isAbsolute, join } from 'node:path';
import { build } from 'rolldown';
import { inProject } from './project.js';

/** Every start loads these. The other dependencies stay in node_modules, and load when a feature needs them. */
const inlined = [
  'dotenv',
  'eventsource-parser',
  'fastest-levenshtein',
  'grammy',
  'lowdb',
  'lru-cache',
  'markdown-it',
  'p-limit',
  'picomatch',
  'stemmer',
  'yaml',
  'zod',
];

const packageOf = (name) => /^(?:@[^/]+\/)?[^/]+/.exec(name)[0];
const folderOf = (module) => /^.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+/.exec(module)?.[0];
const isOwnFile = (name) => name.startsWith('.') || isAbsolute(name);

/** Chunks lie two folders deep, as modules in `src` do, so that both find the package's root in the same way. */
const chunks = 'lib';

const { output } = await build({
  input: { 'cli/main': inProject('src/cli/main.ts') },
  platform: 'node',
  external: (name, importer = '') => !isOwnFile(name) && !folderOf(importer) && !inlined.includes(packageOf(name)),
  output: {
    dir: inProject('dist'),
    chunkFileNames: `${chunks}/[name]-[hash].js`,
    comments: false,
    // Node reads ASCII faster, and holds it in half the memory. Names and lines stay, for the sake of stack traces.
    minify: { compress: false, mangle: false, codegen: { removeWhitespace: false, asciiOnly: true } },
  },
});

// What is written in JavaScript runs in a thread or process of its own, which finds it by name beside its starter.
for (const file of readdirSync(inProject('src'), { recursive: true }).filter((file) => file.endsWith('.js'))) {
  const source = readFileSync(inProject(join('src', file)), 'utf8');
  const besideEachOther = source.replace(/(?<= from ')\.\.\/.*\/(?=[\w-]+\.js')/g, './');
  writeFileSync(inProject(join('dist', chunks, basename(file))), besideEachOther);
}

// The package exports only types, but `import { type Plugin }` still loads it.
writeFileSync(inProject('dist/index.js'), 'export {};\n');

const folders = new Set(output.flatMap(({ moduleIds = [] }) => moduleIds.flatMap((id) => folderOf(id) ?? [])));
const notices = [...folders].sort().map((folder) => {
  const licence = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
  return `# ${basename(folder)}\n\n${readFileSync(join(folder, licence), 'utf8')}`;
});
writeFileSync(inProject('dist/THIRD-PARTY-LICENSES'), notices.join('\n\n'));
