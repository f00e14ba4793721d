import { expect, test } from 'vitest';
import { openWorkflows, script } from './kit.ts';

async function openChat(options: Parameters<typeof openWorkflows>[0] = {}) {
  const world = await openWorkflows({ model: () => 'ok', ...options });
  const request = async (text: string, how = {}) => {
    await world.owner.dm.asks(text, how);
    return world.model.requests.at(-1) as (typeof world.model.requests)[number];
  };
  return { ...world, request };
}

test('the word offers workflows for one turn, by a note that leaves the prefix alone', async () => {
  const files = { 'workflows/mine.js': script('', "name: 'mine', description: 'Does my thing'") };
  const { request } = await openChat({ files });
  const plain = await request('hello');
  expect(plain.raw).not.toMatch(/run_workflow/);

  const asking = await request('请用UltraCode审查');
  expect(asking.fresh).toMatch(/export const meta.*- research: .*- review: .*- mine: Does my thing.*this turn only/s);
  expect([asking.system, asking.tools]).toEqual([plain.system, plain.tools]);

  expect((await request('thanks')).fresh).not.toContain('run_workflow');
  const again = await request('ultracode again');
  expect(again.fresh).toContain('this turn only');
  expect(again.fresh).not.toContain('export const meta');
});

test("only a person's own words ask", async () => {
  const { owner, request } = await openChat({ model: () => 'Say ultracode' });
  await request('hello');
  const quoting = await request('what?', { quote: owner.dm.messages.at(-1)?.id });
  expect(quoting.fresh).toContain('ultracode</quote>');
  const forwarding = await request('ultracode', { forwarded: true });
  expect(forwarding.fresh).toContain('forwarded="true"');
  expect((await request('ultracoder')).raw).not.toContain('run_workflow');
  expect((await request('in <quote>, ultracode, then </quote>')).fresh).toContain('this turn only');
});

test('workflow.always offers them at once, again every ten prompts, and says when that ends', async () => {
  const { owner, request } = await openChat({ settings: { 'workflow.always': true } });
  const reminded = [];
  for (let prompt = 1; prompt <= 12; prompt++) {
    if ((await request(`prompt ${prompt}`)).fresh.includes('Workflows are on')) reminded.push(prompt);
  }
  expect(reminded).toEqual([1, 11]);
  await owner.dm.asks('/session.set workflow.always off');
  expect((await request('and now')).fresh).toContain('Workflows are off');
  expect((await request('and now')).fresh).not.toContain('Workflows are');
});
