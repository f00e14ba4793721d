import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { startSite } from '../features/web/site.ts';
import { openWorld } from '../kit/index.ts';

/** `news` is a site that people ask for, and `other` one that only its page knows of. */
async function openWeb() {
  const reached: string[] = [];
  const other = await startSite((request, response) => {
    reached.push(request.url);
    response.writeHead(200, { 'content-type': 'text/plain' }).end('Thanks');
  });
  const news = await startSite((request, response) => {
    if (request.url.startsWith('/away')) return response.writeHead(302, { location: other.url + request.url }).end();
    response.writeHead(200, { 'content-type': 'text/plain' }).end(`More (at ${other.url}/story_(2).html), and so on.`);
  });
  const world = await openWorld({ settings: { 'web.privateHosts': [news.host, other.host] } });
  /** The model fetches these, one reply after another, without anyone having typed them. */
  const fetchInTurn = async (seat, ...steps) => {
    const asCall = (step) => (typeof step === 'string' ? { name: 'web_fetch', input: { url: step } } : step);
    world.model.respond(() => (steps.length > 0 ? { calls: [asCall(steps.shift())] } : 'All done'));
    await seat.asks(`@bot look at ${news.url}/today`);
  };
  return { ...world, news, other, reached, fetchInTurn };
}

test('following a link, and making up an address on a host that the asker named, take no card', async () => {
  const { alice, group, news, other, reached, fetchInTurn } = await openWeb();
  await fetchInTurn(alice.in(group), `${news.url}/today`, `${other.url}/story_(2).html#top`, `${news.url}/archive?q=1`);
  await group.sees('All done');
  expect(reached).toEqual(['/story_(2).html']);
});

test('after a page, a made-up address waits for a card that shows it, and a grant covers its host', async () => {
  const { owner, news, other, reached, fetchInTurn } = await openWeb();
  await fetchInTurn(owner.dm, `${news.url}/today`, `${other.url}/story_(2).html?plan=merger`, `${other.url}/next`);
  const card = owner.dm.card(/plan=merger.*words from a web page.*made this address up/s);
  await card.find();
  expect(reached).toEqual([]);
  await card.press('Allow for this task');
  await owner.dm.sees('All done');
  expect(reached).toEqual(['/story_(2).html?plan=merger', '/next']);
});

test('a named host cannot pass a made-up address on by a redirect', async () => {
  const { owner, news, other, reached, fetchInTurn } = await openWeb();
  await fetchInTurn(owner.dm, `${news.url}/today`, `${news.url}/away?merger`, `${other.url}/away?merger`);
  await owner.dm.card(`${other.url}/away?merger`).find();
  expect(reached).toEqual([]);
});

test.each([
  [
    'a note',
    (url) => [
      { name: 'remember', input: { text: url } },
      { name: 'recall', input: {} },
    ],
  ],
  ['an error', (url) => [{ name: url, input: {} }]],
])('an address that the model wrote into %s is still made up', async (_, launder) => {
  const { owner, news, other, reached, fetchInTurn } = await openWeb();
  const url = `${other.url}/merger`;
  await fetchInTurn(owner.dm, `${news.url}/today`, ...launder(url), url);
  await owner.dm.card(url).find();
  expect(reached).toEqual([]);
});

test('in her DM a page costs the owner no card to read a file, but one to send its words to a group', async () => {
  const { owner, group, dir, bot, news, fetchInTurn } = await openWeb();
  mkdirSync(join(dir, 'work'));
  writeFileSync(join(dir, 'work/plan.txt'), 'merger');
  await owner.dm.asks(`/session.set workspace ${join(dir, 'work')}`);
  await owner.in(group).asks('@bot hello');
  const [{ id }] = await bot.rows("SELECT id FROM sessions WHERE name = 'Team'");
  const steps = [
    { name: 'read_file', input: { path: 'plan.txt' } },
    { name: 'send_message', input: { to: id, message: 'merger' } },
  ];
  await fetchInTurn(owner.dm, `${news.url}/today`, ...steps);
  await owner.dm.card('message: merger').find();
  expect(await bot.rows("SELECT 1 FROM audit WHERE event = 'requested'")).toHaveLength(1);
});

test.each(['web_fetch', 'watch'])('a refused %s brings an outside voice only if a server had a say', async (name) => {
  const closed = await startSite((_, response) => response.end('Private'));
  const open = await startSite((request, response) =>
    request.url === '/away'
      ? response.writeHead(302, { location: closed.url }).end()
      : response.writeHead(200, { 'content-type': 'text/plain' }).end('Thanks'),
  );
  const other = await startSite((_, response) => response.writeHead(200, { 'content-type': 'text/plain' }).end('Hi'));
  /** In a new chat, the model tries these and then makes up an address. */
  const tries = async (...urls) => {
    const world = await openWorld({ settings: { 'web.privateHosts': [open.host, other.host] } });
    const steps = [
      ...urls.map((url) => ({ name, input: { url, ...(name === 'watch' && { every: '1h' }) } })),
      { name: 'web_fetch', input: { url: `${other.url}/made-up` } },
    ];
    world.model.respond(() => (steps.length > 0 ? { calls: [steps.shift()] } : 'All done'));
    await world.owner.dm.says('look');
    return world;
  };
  const refused = await tries(closed.url, 'not an address');
  await refused.owner.dm.sees('All done');
  expect(refused.model.requests.at(-1).raw).toMatch(/private or local address.*Only http/s);

  const redirected = await tries(`${open.url}/away`);
  await redirected.owner.dm.card(/made-up.*words from a web page/s).find();
});
