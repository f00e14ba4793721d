// What people write in files: the config and agent types.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadConfig } from '../../src/config/load.ts';
import { parseSetting } from '../../src/config/settings/setting.ts';
import { parseAgent } from '../../src/subtask/agents/file.ts';
import { subtaskSettings } from '../../src/subtask/settings.ts';
import { matchesGlob } from '../../src/util/glob.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { damaged, runs, Verdicts } from './kit.ts';

const yamlWords = [
  '- ',
  ': ',
  '\n',
  '\n  ',
  '---',
  '&a ',
  '*a',
  '<<: ',
  '!!binary ',
  '!!set ',
  '? ',
  '|',
  '{}',
  '[]',
  'true',
];

const config = `owners: [telegram:1001, discord:81234]
dataDir: data
database: postgres://errand:swordfish@db/errand
providers:
  local: &local { type: openai-compatible, baseUrl: "http://127.0.0.1:11434/v1", apiKey: "\${KEY}" }
  other:
    <<: *local
adapters:
  telegram: { token: "1:abcdefgh" } # the bot
  koishi: { plugins: { adapter-onebot: { selfId: "9000" } } }
console: { enabled: true, port: 7450 }
authority:
  restrictedPolicy: { allow: ["tool:*"] }
  thresholds: { "tool:bash": { level: 1, confirm: false } }
mcpServers:
  files: { command: npx, args: [--token, abcdefgh], env: { A: b } }
search: { type: brave, apiKey: abcdefgh }
settings:
  model: local/qwen3
  subtask:
    idleDeleteHours: 24
`;

test('a config is refused by its name, or loads, and is then no worse for being written to', async () => {
  const file = join(scratchFolder(), 'errand.yaml');
  const load = () => loadConfig({ file, env: { KEY: 'abcdefgh' } });
  const verdicts = new Verdicts();
  const property = fc.asyncProperty(damaged(config, yamlWords), async (text) => {
    writeFileSync(file, text);
    const loaded = await verdicts.of(load, /errand\.yaml/);
    if (!loaded) return;
    const before = loaded.values;
    await loaded.addOwner('telegram:7');
    await loaded.setSetting('language', 'zh');
    const settings = { ...before.settings, language: 'zh' };
    expect((await load()).values).toEqual({ ...before, owners: [...before.owners, 'telegram:7'], settings });
  });
  await fc.assert(property, runs(600));
  expect(verdicts.areMixed).toBe(true);
});

const agent = `---
name: reviewer
description: Reviews code: carefully
tools: Read, Bash(git add, git diff), Task(explore), mcp__files
disallowedTools: [Write]
model: haiku
permissionMode: plan
maxTurns: 7
settings:
  subtask: { maxWaitMs: 1000 }
---
Review with care.
`;

test('an agent file is refused by its name, or gives a type that can be used', async () => {
  const declarations = { declared: [...subtaskSettings], parse: parseSetting };
  const verdicts = new Verdicts();
  const property = fc.asyncProperty(damaged(agent, yamlWords), async (text) => {
    const type = await verdicts.of(() => parseAgent(declarations, 'reviewer.md', text), /^reviewer\.md:/);
    if (!type) return;
    expect(type.name).toMatch(/^[^\p{Cc}]{1,64}$/u);
    expect(Object.keys(type.settings).filter((key) => !/^(subtask\.|maxSteps$)/.test(key))).toEqual([]);
    expect(matchesGlob('no_such_tool', [...(type.tools ?? []), ...(type.disallowedTools ?? [])])).toBeTypeOf('boolean');
  });
  await fc.assert(property, runs(2000));
  expect(verdicts.areMixed).toBe(true);
});

test('front matter too long to read in good time is refused', () => {
  const keys = Array.from({ length: 8000 }, (_, index) => `key${index}: a\n`).join('');
  const declarations = { declared: [], parse: parseSetting };
  expect(() => parseAgent(declarations, 'a.md', `---\n${keys}---\nHello`)).toThrow(/^a\.md:2: .*over 20000/);
});
