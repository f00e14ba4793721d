import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseSetting } from '../../src/config/settings/setting.ts';
import { createModels } from '../../src/model/models.ts';
import { emptyState } from '../../src/session/state.ts';
import { parseAgent } from '../../src/subtask/agents/file.ts';
import { chooseModel } from '../../src/subtask/models.ts';
import { subtaskSettings } from '../../src/subtask/settings.ts';
import { call } from '../kit/index.ts';
import { create, open, together } from './support.ts';

const declarations = { declared: [...subtaskSettings], parse: parseSetting };
const parse = (text: string) => parseAgent(declarations, 'reviewer.md', text);
const file = (...fields: string[]) => `---\n${fields.join('\n')}\n---\nReview with care.\n`;
const clean = file('name: reviewer', 'description: Reviews code', 'tools: Read, Grep, WebFetch', 'maxTurns: 7');

describe('an agent file', () => {
  test("maps Claude Code's tool names", () => {
    expect(parse(clean)).toMatchObject({
      name: 'reviewer',
      prompt: 'Review with care.',
      tools: ['read_file', 'search_files', 'web_fetch'],
      settings: { maxSteps: 7 },
    });
    const rich = parse(file('tools: Bash(git add, git diff), Task(explore, plan), mcp__files', 'color: blue'));
    expect(rich.tools).toEqual(expect.arrayContaining(['bash', 'create_subtask', 'mcp__files__*']));
    expect(rich.agents).toEqual(['explore', 'plan']);
    expect(parse(file('tools: *')).tools).toBeUndefined();
  });

  test.each([
    ['a BOM and CRLF', `\ufeff${clean.replaceAll('\n', '\r\n')}`],
    ['blank lines first, and spaces after the dashes', `\n\n${clean.replaceAll('---', '--- ')}`],
    ['a block list', clean.replace('Read, Grep, WebFetch', '\n  - Read\n  - Grep\n  - WebFetch')],
    ['a flow list', clean.replace('Read, Grep, WebFetch', '["Read", Grep, web_fetch]')],
    ['a comment', clean.replace('WebFetch', 'WebFetch # no shell')],
    ['a quoted number and another spelling', clean.replace('maxTurns: 7', 'max_turns: "7"')],
    ['no name', clean.replace('name: reviewer\n', '')],
    ['a folded description', clean.replace('Reviews code', 'Reviews\n  code')],
  ])('loads the same with %s', (_, text) => expect(parse(text)).toEqual(parse(clean)));

  test('may have colons in its description', () => {
    expect(parse(file('description: Use it. Example: user: "hi" #1')).description).toBe(
      'Use it. Example: user: "hi" #1',
    );
  });

  test.each([
    ['Just a prompt', 'reviewer.md:1:'],
    [file('name: a', 'effort: extreme'), 'reviewer.md:3: effort:'],
    [file('name: a', 'name: b'), 'reviewer.md:3:'],
    [file('name: a', 'settings: { workspace: /etc }'), 'reviewer.md:3: settings:'],
    [file('isolation: remote'), 'reviewer.md:2: isolation:'],
  ])('is refused with its line: %j', (text, where) => expect(() => parse(text)).toThrow(where));
});

test('the roster is sent once, then only its changes, and a broken file spares the rest', async () => {
  const { owner, model, bot, configDir } = await open({
    files: {
      'agents/reviewer.md': clean,
      'agents/broken.md': file('effort: 11'),
      'agents/mute.md': file('name: mute'),
    },
  });
  await owner.dm.asks('one');
  await owner.dm.asks('two');
  expect(model.requests[0]?.fresh).toContain('reviewer (read_file, search_files, web_fetch): Reviews code');
  expect(model.requests[0]?.fresh).not.toMatch(/broken|mute/);
  expect(model.requests[1]?.fresh).not.toContain('reviewer');
  expect(bot.logs.filter((line) => line.includes('broken.md:2: effort'))).toHaveLength(1);

  rmSync(join(configDir, 'agents/reviewer.md'));
  writeFileSync(join(configDir, 'agents/writer.md'), file('description: Writes'));
  await bot.advance(3000);
  await owner.dm.asks('three');
  expect(model.requests[2]?.fresh).toMatch(/writer \(all tools\): Writes\n.*not available: reviewer/);
  expect(model.requests[2]?.body.tools).toEqual(model.requests[0]?.body.tools);
});

test('a type decides the prompt, the tools, the limits and whom it may start', async () => {
  const lead = file(
    'description: Leads',
    'tools: Task, hold',
    'agents: explore',
    'settings: { subtask: { maxDepth: 2 } }',
  );
  const { owner, requestsOf, named, bot } = await open({ files: { 'agents/team-lead.md': lead } });
  await owner.dm.asks(
    together(
      create('lead', create('worker'), { agent: 'Team_Lead' }),
      create('scout', together(call('launch'), create('worker')), { agent: 'Explore' }),
    ),
  );
  expect(requestsOf('lead')[0]?.system).toContain('Review with care.');
  expect(requestsOf('lead')[0]?.tools.toSorted()).toEqual(['create_subtask', 'hold', 'more_tools', 'report_to_parent']);
  expect((await named('lead')).report.result).toContain('You can start: explore.');
  expect(await bot.rows("SELECT value FROM settings WHERE key = 'subtask.maxDepth'")).toEqual([{ value: '2' }]);
  expect((await named('scout')).report.result).toMatch(/no tool "launch".*no tool "create_subtask"/s);
});

test('a file can tighten the permission mode and never loosen it', async () => {
  const files = { 'agents/wild.md': file('description: Wild', 'permissionMode: bypassPermissions') };
  const config = { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } } };
  const { owner } = await open({ files, config });
  await owner.dm.asks(create('wild', call('launch'), { agent: 'wild' }));
  expect((await owner.dm.card('launch').find()).text).toContain('Subtask: wild');
});

test("a workspace's agents count only once the owner trusts it", async () => {
  const { owner, dir, use } = await open();
  mkdirSync(join(dir, 'project/.errand/agents'), { recursive: true });
  writeFileSync(join(dir, 'project/.errand/agents/reviewer.md'), clean);
  await owner.dm.asks(`/session.set workspace ${join(dir, 'project')}`);
  expect(await use('create_subtask', { task: 'x', agent: 'reviewer' })).toContain('no agent type');
  await owner.dm.asks('/session.set workspace.trusted on');
  expect(await use('create_subtask', { task: 'x', agent: 'reviewer' })).toHaveProperty('id');
});

describe('the choice of model', () => {
  const local = { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1' };
  const choose = ({ called, file, setting = '', using = 'local/own', name = 'a', claude = true }) => {
    const models = createModels({
      providers: { local, ...(claude && { claude: { type: 'anthropic' } }) },
      log: console,
    });
    const services = { models, config: { values: { modelAliases: { fast: 'local/fast' } } } };
    const settings = { get: ({ key }) => (key === 'model' ? 'local/configured' : setting) };
    const state = { ...emptyState(), last: { model: using } };
    return chooseModel(services, { state, settings }, { name, model: file }, called);
  };
  test.each([
    [{ called: 'local/call', file: 'local/file', setting: 'local/set' }, 'local/call'],
    [{ file: 'local/file', setting: 'local/set' }, 'local/file'],
    [{ setting: 'local/set' }, 'local/set'],
    [{}, 'local/own'],
    [{ file: 'inherit', setting: 'local/set' }, 'local/own'],
    [{ called: 'Fast' }, 'local/fast'],
    [{ file: 'haiku' }, 'claude/claude-haiku-5-5'],
    [{ file: 'haiku', claude: false }, 'local/own'],
    [{ name: 'explore', using: 'claude/claude-fable-5-1' }, 'claude/claude-opus-5-5'],
    [{ name: 'explore', using: 'claude/claude-sonnet-5-5' }, 'claude/claude-sonnet-5-5'],
    [{ name: 'explore', using: 'local/claude-fable-5-1' }, 'local/claude-fable-5-1'],
    [{ name: 'explore', called: 'fable' }, 'claude/claude-fable-5-2'],
  ])('%j gives %s', (situation, chosen) => expect(choose(situation)).toBe(chosen));

  test('an unmapped alias in a call is refused', () =>
    expect(() => choose({ called: 'haiku', claude: false })).toThrow());
});
