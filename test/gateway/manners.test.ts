import { expect, test } from 'vitest';
import { previewOf } from '../../src/gateway/outbound/progress.ts';
import { spoken } from '../../src/gateway/outbound/spoken.ts';
import { call, crashAtEveryCommit, openWorld } from '../kit/index.ts';
import { puppet } from '../kit/puppet.ts';
import type { SeenRequest } from '../standins/model.ts';
import { create, helpersFor, hold, together, withProps } from '../subtask/support.ts';

const echo = '<message from="Al" id="telegram:4" time="10:00">hi</message>';

const tidied = [
  ['**NO_REPLY**.', ''],
  ['Done.\n\nNO_REPLY', 'Done.'],
  ['Done. `NO_REPLY`', 'Done.'],
  ['好的NO_REPLY', '好的'],
  ['NO_REPLY\nDone.', 'Done.'],
  [`${echo}\nHello`, 'Hello'],
  ['<message from="Errand" time="10:00">Hello</message>', 'Hello'],
  ['<message>Hello</message>', 'Hello'],
  ['<message from="Errand">NO_REPLY</message>', ''],
  ['<notice type="subtask"><result>x</result></notice>\nHello', 'Hello'],
];

test.each(tidied)('%j is said as %j', (text, said) => expect(spoken(text)).toBe(said));

test.each([
  'To stay silent I answer NO_REPLY.',
  'The word is `NO_REPLY`',
  'Set MAIL_NO_REPLY',
  'Use List<Message> or <message>x</message> here',
  `Like this:\n\`\`\`xml\n${echo}\n\`\`\``,
  '<message id="4">x</message>',
])('%j is left alone', (text) => expect(spoken(text)).toBe(text));

test.each(['Done.\n\nNO_REPLY', `${echo}\nHello`, '<message from="Errand">Hello</message>'])(
  'no preview of %j shows a mark',
  (text) => {
    for (let end = 0; end <= text.length; end++) expect(previewOf(text.slice(0, end), [])).not.toMatch(/[<>N]/);
    expect(previewOf(text, [])).toBe(spoken(text));
  },
);

test('a background result replies to the message that asked, and pings its sender', async () => {
  const world = await openWorld(withProps());
  const { owner, alice, group } = world;
  const id = await owner.in(group).says(`@bot ${create('a', hold)}`);
  await group.settle();
  await alice.in(group).asks('@bot hi');
  await helpersFor(world).release('a');
  expect(await group.sees('Heard:', { times: 1 })).toMatchObject({ replyTo: id, pinged: [owner.account.id] });
});

test('who asked is remembered through a crash', async () => {
  const model = (request: SeenRequest) =>
    request.fresh.includes('<notice type="subtask" ') ? 'The result' : puppet(request);
  await crashAtEveryCommit(withProps({ model }), async ({ owner, group }) => {
    const id = await owner.in(group).says(`@bot ${create('a')}`);
    expect(await group.sees('The result')).toMatchObject({ replyTo: id });
  });
}, 300_000);

test('so does the result of work that was approved after the talk had moved on', async () => {
  const world = await openWorld({ features: withProps().features });
  const { owner } = world;
  const id = await owner.dm.says(create('a', hold));
  await owner.dm.card().find();
  await owner.dm.asks('meanwhile');
  await owner.dm.card().approve();
  await owner.dm.settle();
  await helpersFor(world).release('a');
  expect(await owner.dm.sees('Heard: <notice type="subtask"')).toMatchObject({ replyTo: id, pinged: [] });
});

test('a model may wait in silence for the other results', async () => {
  const model = (request: SeenRequest) =>
    /<notice type="subtask" [^>]*name="a"/.test(request.fresh) ? 'NO_REPLY' : puppet(request);
  const world = await openWorld(withProps({ model }));
  const { owner, bot } = world;
  const { release, notices } = helpersFor(world);
  await owner.dm.asks(together(create('a', hold), create('b', hold)));
  await release('a');
  await bot.advance(60_000);
  expect(notices()).toHaveLength(1);
  await release('b');
  await owner.dm.sees('Heard:', { times: 1 });
  await owner.dm.neverSees('has finished');
});

test('what is said between calls is one message', async () => {
  const model = ({ messages }: SeenRequest) => {
    const step = messages.filter(({ role }) => role === 'tool').length + 1;
    return step > 3
      ? 'Fixed.'
      : { text: `Step ${step}.`, calls: [{ name: 'read_help', arguments: `{"topic":"${step}"}` }] };
  };
  await crashAtEveryCommit({ model }, async ({ owner }) => {
    await owner.dm.says('fix it');
    await owner.dm.sees('Fixed.', { times: 1 });
    expect(new Set(owner.dm.texts.filter((text) => text !== 'Step 1.'))).toEqual(
      new Set(['Step 1.\n\nStep 2.\n\nStep 3.', 'Fixed.']),
    );
  });
});

test('a job that a talkative model hands to a subtask makes five messages, in the group and the DM together', async () => {
  const model = (request: SeenRequest) => {
    const answer = puppet(request);
    return typeof answer === 'object' ? { ...answer, text: 'On it.' } : answer;
  };
  const world = await openWorld({ model, features: withProps().features });
  const { owner, group, bot } = world;
  await owner.in(group).says(`@bot ${create('a', hold)}`);
  await owner.dm.card().approve();
  await group.settle();
  await bot.advance(60_000);
  await helpersFor(world).release('a');
  await group.sees('Heard:', { times: 1 });
  expect([...group.texts, ...owner.dm.texts]).toHaveLength(5);
});

test('/retry answers the last message afresh', async () => {
  await crashAtEveryCommit({}, async ({ owner, model }) => {
    await owner.dm.asks('a riddle');
    await owner.dm.says('/retry');
    await owner.dm.settle();
    await owner.dm.sees('You said: a riddle', { times: 2 });
    expect(model.requests.at(-1)?.messages.map(({ role }) => role)).not.toContain('assistant');
  });
});

test("/retry keeps what tools did, follows a failure, and is not for other people's turns", async () => {
  const { owner, alice, bob, group, model } = await openWorld();
  expect(await owner.dm.asks('/retry')).toContain('no message to answer again');
  await owner.dm.asks(call('read_help', { topic: 'undo' }));
  await owner.dm.asks('/retry');
  expect(model.requests.at(-2)?.fresh).toContain('do not repeat an effect');

  model.respond(() => ({ status: 401 }));
  expect(await alice.in(group).asks('@bot a joke')).toContain('⚠️');
  model.respond(puppet);
  expect(await bob.in(group).asks('/retry')).toContain('someone else');
  expect(await alice.in(group).asks('/retry')).toBe('You said: a joke');
});

test('plain words answer a question in a DM, but not in a group', async () => {
  const { owner, group } = await openWorld();
  const question = call('ask_user', { question: 'Which?', options: ['Red', 'Green'] });
  await owner.dm.asks(question);
  expect(await owner.dm.asks('/whoami')).toContain(owner.id);
  expect(await owner.dm.asks('2')).toContain('answered: "Green"');
  await owner.in(group).asks(`@bot ${question}`);
  expect(await owner.in(group).asks('@bot 2')).toBe('You said: 2');
});

test('a sticker earns no complaint, unlike what was meant to be read', async () => {
  const { owner } = await openWorld();
  const sending = (fields: object) => owner.dm.asks('', { fields } as never);
  expect(await sending({ sticker: { file_id: 's' } })).toBe('');
  expect(await sending({ video: { file_id: 'v' } })).toContain('cannot read');
});

test("Errand's texts follow a person's app until a language is set", async () => {
  const { trusted, alice, group, bot } = await openWorld();
  trusted.account.language = 'zh-hans';
  expect(await trusted.in(group).asks('/help')).toContain('有事直接问我');
  expect(await alice.in(group).asks('/help')).toContain('Ask me in plain words');
  await trusted.dm.asks('hi');
  await bot.crashAndRestart();
  expect(await trusted.dm.asks('/undo')).toContain('上一轮');
  await trusted.dm.asks('/session.set language en');
  expect(await trusted.dm.asks('/help')).toContain('Ask me in plain words');
});
