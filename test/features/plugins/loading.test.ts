import { expect, test } from 'vitest';
import { checkPlugins } from '../../../src/features/plugins/load.ts';
import { call, openWorld } from '../../kit/index.ts';

const returning = (fields: string) => `export default ({ z, inBoth, types }) => ({ name: 'mine', ${fields} });`;
const withTool = (fields: string) =>
  returning(`tools: [{ name: 'mine', description: 'Mine', input: z.object({}), run() {}, ${fields} }]`);

const malformed = [
  ['export const name = 1;', 'its default export must be a function'],
  ['export default () => {};', 'expected its function to return an object with a name'],
  ['export default () => {\n  throw new Error("No token");\n};', 'No token'],
  [returning("name: 'memory'"), 'there already is a feature memory'],
  [returning('tool: []'), 'tool: unknown key. Did you mean "tools"?'],
  [returning('tools: {}'), 'tools: expected an array'],
  [withTool("name: 'bash'"), 'there already is a tool bash'],
  [withTool("name: 'more_tools'"), 'there already is a tool more_tools'],
  [withTool("name: 'my tool'"), 'tools[0].name: expected up to 64 letters'],
  [withTool("risk: 'low'"), 'tools[0].risk: expected safe, sensitive'],
  [withTool('run: undefined'), 'tools[0].run: is missing; expected a function'],
  [withTool("input: { type: 'object' }"), 'tools[0].input: expected a zod 4 schema'],
  [withTool('input: z.string()'), 'tools[0].input: expected z.object'],
  [withTool('input: z.object({ at: z.date() })'), 'tools[0].input: Date cannot be represented'],
  [returning("commands: [{ name: 'hi', help: 'Hi', run() {} }]"), 'commands[0].help: expected { en, zh }'],
  [returning("commands: [{ name: 'session_set', help: inBoth('Hi'), run() {} }]"), 'a command /session.set'],
  [returning("settings: [{ key: 'a', type: types.number }]"), "settings[0].type: expected one of the kit's types"],
  [returning("adapters: [{ platform: 'irc' }]"), 'adapters[0].run: is missing'],
  [returning("adapters: [{ platform: 'terminal', run() {}, split() {}, send() {} }]"), 'a platform terminal'],
  [returning("start: 'now'"), 'start: expected a function'],
];

test('each malformed plugin gives one clear error, and the rest go on', async () => {
  const files = Object.fromEntries(malformed.map(([source], index) => [`bad${index}.mjs`, source]));
  const paths = Object.keys(files).map((file) => `./config/${file}`);
  const { bot, owner } = await openWorld({
    config: { plugins: [...paths, './missing.mjs', 'plugins/dice', 'errand-plugin-absent', 'errand-plugin-hi'] },
    files: {
      ...files,
      'node_modules/errand-plugin-hi/index.js': `module.exports = ({ inBoth }) => ({
        name: 'hi', commands: [{ name: 'hi', help: inBoth('Greet'), run: () => ({ reply: 'Hi there' }) }] });`,
    },
    expectedErrors: /was left out/,
  });
  const problems = [
    ...malformed.map(([, problem]) => problem),
    'no such file',
    'Start a path',
    'npm install errand-plugin-absent',
  ].map((problem) => expect.stringContaining(problem));
  expect(bot.logs.filter((line) => line.includes(' ERROR '))).toEqual(problems);
  expect(checkPlugins(bot.core).map(({ problem }) => problem)).toEqual([...problems, undefined]);
  expect(await owner.dm.asks('/hi')).toBe('Hi there');
});

test("a plugin's tool is dangerous unless it says otherwise, and its faults are the call's alone", async () => {
  const { owner, admin } = await openWorld({
    config: { plugins: ['./config/mine.mjs'] },
    files: { 'mine.mjs': withTool("run: () => 'forgot the result'") },
  });
  expect(await admin.dm.asks(call('mine'))).toContain('no owner');
  await owner.dm.says(call('mine'));
  await owner.dm.card('mine').approve();
  await owner.dm.sees('must return { result }');
  expect(await owner.dm.asks('Hello')).toBe('You said: Hello');
});
