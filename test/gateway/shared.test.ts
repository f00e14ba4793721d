// Whatever carries words for a person carries them for the model.
import { expect, test } from 'vitest';
import { call, noCards, openWorld } from '../kit/index.ts';
import { startDiscord } from '../standins/discord.ts';
import { startOneBot } from '../standins/onebot.ts';
import { startSlack } from '../standins/slack.ts';

const model = () => 'ok';
const segment = (type, data) => ({ raw: { message: [{ type, data }] } });
const place = { latitude: 52.52, longitude: 13.4 };
const embed = { title: 'Build failed', fields: [{ name: 'Step', value: 'lint' }] };
const answers = [{ answer_id: 1, poll_media: { text: 'Soup' } }];
const news = { app: 'com.tencent.structmsg', meta: { news: { title: '停水通知', jumpUrl: 'https://example.com/n' } } };
const channel = { type: 'channel', date: 1, chat: { id: -5, type: 'channel', title: 'City News' } };

test.for([
  ['a Telegram location', undefined, { fields: { location: place } }, /Latitude 52.52, longitude 13.4/],
  [
    'a Telegram venue',
    undefined,
    { fields: { venue: { title: 'Cafe', address: 'Main St', location: place } } },
    /Cafe\nMain St\nLat/,
  ],
  ['a Telegram contact', undefined, { fields: { contact: { first_name: 'Bo', phone_number: '+4930' } } }, /Bo\n\+4930/],
  [
    'a Telegram poll',
    undefined,
    { fields: { poll: { question: 'Lunch?', options: [{ text: 'Soup' }] } } },
    /Lunch\?\n- Soup/,
  ],
  [
    'a Telegram forward',
    undefined,
    { fields: { text: 'Flood', forward_origin: channel } },
    /forwarded="true" author="City News">Flood/,
  ],
  ['a Discord embed', startDiscord, { raw: { embeds: [embed] } }, /Build failed\nStep: lint/],
  ['a Discord poll', startDiscord, { raw: { poll: { question: { text: 'Lunch?' }, answers } } }, /Lunch\?\n- Soup/],
  [
    'a Discord layout',
    startDiscord,
    { raw: { components: [{ type: 17, components: [{ type: 10, content: 'Sale' }] }] } },
    /Sale/,
  ],
])('%s is read when it is sent and when it is quoted', async ([, platform, options, words]) => {
  const world = await openWorld({ model, platform });
  const quote = await world.owner.dm.says('', options);
  await world.owner.dm.sees('ok');
  await world.owner.dm.asks('and this?', { quote });
  const [sent, quoted] = world.model.requests.map(({ fresh }) => fresh);
  expect(sent).toMatch(words);
  expect(/<quote [^>]* time="[^"]+".*<\/quote>/s.exec(quoted)?.[0]).toMatch(words);
});

test.for([
  [
    'a QQ share card',
    startOneBot,
    segment('json', { data: JSON.stringify(news) }),
    /停水通知\nhttps:\/\/example.com\/n/,
  ],
  [
    'a QQ card in XML',
    startOneBot,
    segment('xml', { data: '<msg><item><title>Tom &amp; Jo</title></item></msg>' }),
    /Tom & Jo/,
  ],
  [
    'a QQ location',
    startOneBot,
    segment('location', { lat: '31.2', lon: '121.5', title: '外滩' }),
    /外滩\nLatitude 31.2/,
  ],
  [
    'a shared Slack message',
    startSlack,
    { raw: { attachments: [{ is_share: true, author_name: 'Bo', text: 'At five' }] } },
    /Bo\nAt five/,
  ],
])('%s is read', async ([, platform, options, words]) => {
  const world = await openWorld({ model, platform });
  expect(await world.owner.dm.asks('', options)).toBe('ok');
  expect(world.model.requests[0].fresh).toMatch(words);
});

test('a forwarded QQ chat is fetched, with its authors, and is never a command', async () => {
  const world = await openWorld({ model, platform: startOneBot });
  const said = (nickname, text) => ({ sender: { nickname }, message: [{ type: 'text', data: { text } }] });
  world.platform.forwards.set('f1', [said('Bo', '/clear'), said('Li', 'No')]);
  await world.owner.dm.says('', segment('forward', { id: 'f1' }));
  await world.owner.dm.sees('ok');
  expect(world.model.requests[0].fresh).toContain('Bo: /clear\nLi: No');
});

test('the words of a card, and of a quoted forward, are from outside', async () => {
  const { owner } = await openWorld({ config: noCards });
  const write = call('write_file', { path: 'a', content: 'b' });
  const contact = { first_name: 'Bo', phone_number: '1' };
  expect(await owner.dm.asks(write, { fields: { location: place } })).not.toContain('To answer');
  const quote = await owner.dm.says('news', { forwarded: true });
  await owner.dm.settle();
  await owner.dm.asks('/undo');
  expect(await owner.dm.asks(write, { quote })).toContain('a forward');
  const other = await openWorld({ config: noCards });
  expect(await other.owner.dm.asks(write, { fields: { contact } })).toContain('a forward');
});

test("a paste that Telegram splits is one message, and other people's messages stay their own", async () => {
  const world = await openWorld({ model });
  const { platform, alice, bob, group } = world;
  const [first, second] = [`@bot ${'a'.repeat(2500)}`, 'b'.repeat(4096)];
  platform.say(alice.account, group.room, first);
  platform.say(bob.account, group.room, 'lunch?');
  platform.say(alice.account, group.room, second);
  platform.say(alice.account, group.room, '/end');
  await group.sees('ok', { times: 1 });
  expect(world.model.requests[0].fresh).toContain(`${'a'.repeat(2500)}\n${second}/end</message>`);
});

test('a quoted message of the greatest length reaches the model whole', async () => {
  const world = await openWorld({ model, settings: { 'trigger.context': 0 } });
  const long = await world.alice.in(world.group).says(`${'word '.repeat(800)}The end.`);
  await world.owner.in(world.group).asks('@bot sum this up', { quote: long });
  expect(world.model.requests.at(-1).fresh).toContain('The end.</quote>');
});

test('the part that a Telegram reply picks reaches the model, also from the end of a long answer', async () => {
  const { owner, model } = await openWorld({ model: () => `${'word '.repeat(300)}<b>The end.` });
  await owner.dm.asks('hello');
  const fields = { quote: { text: '<b>The end.', position: 1500, is_manual: true } };
  await owner.dm.asks('why this?', { quote: owner.dm.messages[0].id, fields });
  expect(model.requests.at(-1).fresh).toMatch(/<quote own="true"[^>]* selected="&#60;b&#62;The end\.">word/);
});
