import { expect, test } from 'vitest';
import type { Message } from '../../src/model/model.ts';
import { connect, resultsOf, user, weather } from './setup.ts';

const { ask } = connect({ type: 'openai-compatible' }, 'demo/guide');
const tools = [{ ...weather, name: 'create_subtask' }];
const says = (text: string) => user(`<message from="Ann" id="telegram:1" time="10:00">${text}</message>`);
const aside = user('<notice type="context"><message from="Bo" id="telegram:2">compare 它们</message></notice>');
const answer = async (...messages: Message[]) => (await ask({ messages, tools })).message;

test.concurrent.for([
  {
    hello: 'hi',
    request: 'compare A &amp; B in the background',
    task: 'compare A & B in the background',
    guide: 'demo guide',
  },
  { hello: '你好', request: '好', task: '比较三款笔记应用。', guide: '演示向导' },
])('leads from "$hello" through subtask and report', async ({ hello, request, task, guide }) => {
  const messages = [aside, says(hello), aside];
  const welcome = await answer(...messages);
  expect(welcome).toMatchObject({ text: expect.stringContaining(guide), calls: [] });

  messages.push(welcome, says(request));
  const delegating = await answer(...messages);
  expect(delegating.calls).toMatchObject([{ name: 'create_subtask' }]);
  expect(JSON.parse(delegating.calls[0].arguments)).toEqual({ task, name: expect.any(String) });

  messages.push(delegating, ...resultsOf(delegating, '{"id":"s1","transcript":"s1.output"}'));
  const started = await answer(...messages);
  expect(started.text).toContain('`s1`');

  const child = await ask({
    messages: [user(task), aside],
    tools: [...tools, { ...weather, name: 'report_to_parent' }],
  });
  expect(child.message.calls).toMatchObject([{ name: 'report_to_parent' }]);
  const { report } = JSON.parse(child.message.calls[0].arguments);
  expect(report).toContain(task);
  expect(report).toContain(guide);

  const notice = user(`<notice type="subtask" id="s1" status="completed"><result>${report}</result></notice>`);
  const { text, calls } = await answer(...messages, started, notice, aside);
  for (const part of [report, '/help', '/tasks', 'errand setup']) expect(text).toContain(part);
  expect(calls).toEqual([]);
});

test('passes on a denial and does not ask again', async () => {
  const request = says('research this');
  const delegating = await answer(request);
  const denied = { ...resultsOf(delegating, 'The owner denied it.')[0], isError: true };
  expect(await answer(request, delegating, denied)).toMatchObject({
    text: expect.stringContaining('The owner denied it.'),
    calls: [],
  });
});

test('streams its text', async () => {
  const previews: string[] = [];
  const { message } = await ask({ messages: [says('which model?')], onText: (text) => previews.push(text) });
  expect(message.text).toContain('errand setup');
  expect(previews.length).toBeGreaterThan(5);
  expect(previews.at(-1)).toBe(message.text);
});

test('gives a side request a few words', async () => {
  const { message } = await ask({ messages: [says('compare them'), user('Label this work.')], tools: [] });
  expect(message).toMatchObject({ text: 'Demo guide at work', calls: [] });
});
