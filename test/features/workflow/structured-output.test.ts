import { expect, test } from 'vitest';
import { problemWith } from '../../../src/features/workflow/schema.ts';
import { isAgent, openWorkflows, resultOf, structured } from './kit.ts';

const schema = {
  type: 'object',
  properties: { count: { type: 'integer' }, note: { type: ['string', 'null'] } },
  required: ['count', 'note'],
};
const body = `return [await agent('count', { schema: ${JSON.stringify(schema)} })];`;
const answer = { count: 3, note: null };

test('an agent is shown the schema, and told what does not fit until it does', async () => {
  const { run, model } = await openWorkflows({
    agent: (_task, { fresh }) => structured(/count must be integer/.test(fresh) ? answer : { count: 'three' }),
  });
  expect(resultOf(await run(body))).toEqual([answer]);
  const requests = model.requests.filter(isAgent);
  expect(requests).toHaveLength(2);
  const offered = requests[0]?.body.tools?.map((tool) => tool.function);
  expect(offered).toContainEqual(expect.objectContaining({ name: 'structured_output', parameters: schema }));
  expect(requests[0]?.tools).not.toContain('report_to_parent');
});

test('an agent that answers in prose is reminded', async () => {
  const { run } = await openWorkflows({
    agent: (_task, { fresh }) => (fresh.includes('type="reminder"') ? structured(answer) : 'There are three.'),
  });
  expect(resultOf(await run(body))).toEqual([answer]);
});

test('one that keeps to prose is null after two reminders', async () => {
  const { run, tasks } = await openWorkflows({ agent: () => 'There are three.' });
  const notice = await run(body);
  expect(resultOf(notice)).toEqual([null]);
  expect(notice).toContain('no answer that fits the schema. Its last words: There are three.');
  expect(tasks()).toHaveLength(3);
});

test('fitting JSON in a reply costs no further request', async () => {
  const { run, tasks } = await openWorkflows({ agent: () => `\`\`\`json\n${JSON.stringify(answer)}\n\`\`\`` });
  expect(resultOf(await run(body))).toEqual([answer]);
  expect(tasks()).toHaveLength(1);
});

test('a bad schema starts no agent, and an agent without one has no such tool', async () => {
  const { run, model, tasks } = await openWorkflows();
  const notice = await run(`await agent('a', { schema: { type: 'object', required: 'x' } }); await agent('b');`);
  expect(notice).toContain('not a usable JSON Schema');
  expect(tasks()).toEqual(['b']);
  expect(model.requests.flatMap(({ tools }) => tools)).not.toContain('structured_output');
});

const problem = (rules: object, value: unknown) => problemWith(JSON.stringify(rules), JSON.stringify(value));

test('loosely written schemas still bind', async () => {
  expect(await problem({ $schema: 'http://json-schema.org/draft-07/schema#', required: ['a'] }, {})).toMatch(/'a'/);
  expect(await problem({ $async: true, properties: { a: { minItems: 1 } } }, { a: [] })).toMatch(/fewer than 1/);
});

test('a pattern that backtracks is cut off, and holds up no chat meanwhile', async () => {
  const { owner } = await openWorkflows();
  const rules = { pattern: '^(a+)+$' };
  expect(await problem(rules, 'aa')).toBeUndefined();
  const stuck = problem(rules, `${'a'.repeat(99)}b`);
  expect(await Promise.race([stuck, owner.dm.asks('hello')])).toBe('You said: hello');
  expect(await stuck).toMatch(/took too long/);
  expect(await problem(rules, 'b')).toMatch(/must match pattern/);
});
