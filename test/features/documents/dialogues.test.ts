import { mkdirSync, readFileSync, truncateSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { crashAtEveryCommit, openWorld, use } from '../../kit/index.ts';
import { document, filesIn, pdf, png } from '../media/files.ts';
import { startSite } from '../web/site.ts';
import { lacks, make } from './programs.ts';

const gif = Buffer.from('R0lGODlhAQABAIAAAP///wAAACH5BAAAAAAALAAAAAABAAEAAAICRAEAOw==', 'base64');
const pathIn = (request) => /path="([^"]+)"/.exec(request.fresh)[1];

async function withWorkspace(files, options = {}) {
  const world = await openWorld(options);
  const folder = join(world.dir, 'work');
  mkdirSync(folder);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  await world.owner.dm.asks(`/session.set workspace ${folder}`);
  return world;
}

test('the sender and the model are both told why a file cannot be read, and it is kept', async () => {
  const { owner, model } = await openWorld({ model: () => 'ok' });
  await owner.dm.asks('', { files: [document('a.pdf', '%PDF-1.4 nothing'), document('b.bin', '\x89\0\x01')] });
  await owner.dm.sees(/a\.pdf.*damaged.*b\.bin.*format is unknown/s);
  expect(model.requests[0].fresh).toMatch(/path=.*damaged.*path=.*format is unknown/s);
});

test('a GIF reaches the model as JPEG with the path of the original, and both go with /clear', async () => {
  const { owner, model, bot, dataDir } = await openWorld({ model: () => 'ok' });
  await owner.dm.asks('look', { files: [{ kind: 'image', name: 'a.gif', mediaType: 'image/gif', content: gif }] });
  expect(model.requests[0].raw).toContain('data:image/jpeg');
  expect(readFileSync(pathIn(model.requests[0]))).toEqual(gif);
  await owner.dm.says('/clear');
  await owner.dm.card().approve();
  await bot.settle();
  expect(filesIn(join(dataDir, 'output'))).toEqual([]);
});

test("a chat's oldest pictures make room for new ones", async () => {
  const { owner, dataDir } = await openWorld({ model: () => 'ok' });
  const pictures = () => filesIn(join(dataDir, 'output')).filter((path) => path.includes('picture_'));
  await owner.dm.asks('look', { files: [document('a.gif', gif)] });
  const [picture] = pictures();
  const old = join(dirname(picture), 'picture_old.jpeg');
  writeFileSync(old, '');
  truncateSync(old, 64 * 2 ** 20);
  utimesSync(old, 0, 0);
  await owner.dm.asks('again', { files: [document('a.gif', gif)] });
  expect(pictures()).toEqual([picture]);
});

describe.skipIf(lacks('zip'))('an archive (needs zip)', () => {
  const packed = async () => (await make({ 'plan.pdf': pdf(['Meet at noon']) }, 'zip -q a.zip plan.pdf'))['a.zip'];

  test('gives a member its files, in the chat that it was sent to and no other', async () => {
    const world = await openWorld({ model: () => 'ok' });
    const { alice, owner, group, model } = world;
    await alice.in(group).asks('@bot read', { files: [document('a.zip', await packed())] });
    expect(model.requests[0].fresh).toMatch(/plan\.pdf.*read_attachment/s);
    const input = { path: pathIn(model.requests[0]), entry: 'plan.pdf' };
    expect(await use(world, alice.in(group), 'read_attachment', input)).toContain('Meet at noon');
    expect(await use(world, owner.dm, 'read_attachment', input)).toContain('No such file');
  });

  test('is read from the workspace too', async () => {
    const world = await withWorkspace({ 'a.zip': await packed() });
    expect(await use(world, world.owner.dm, 'read_file', { path: 'a.zip', entry: 'plan.pdf' })).toContain('at noon');
  });
});

test('read_file shows the model a picture', async () => {
  const world = await withWorkspace({ 'a.png': png });
  await use(world, world.owner.dm, 'read_file', { path: 'a.png' });
  expect(world.model.requests.at(-1).images).toHaveLength(1);
});

test('a model that cannot see goes on without the picture that a tool gave', async () => {
  const { owner, model } = await withWorkspace({ 'a.png': png });
  const refusal = { status: 400, body: { error: { message: 'This model does not support image input' } } };
  model.respond(({ images, results }) => {
    if (images.length > 0) return refusal;
    return results.length > 0 ? 'Still here' : { calls: [{ name: 'read_file', input: { path: 'a.png' } }] };
  });
  expect(await owner.dm.asks('look')).toContain('Still here');
});

test('vision.model describes what read_file would show', async () => {
  const { owner, model } = await withWorkspace({ 'a.png': png }, { settings: { 'vision.model': 'local/eyes' } });
  model.respond(({ model: name, results }) =>
    name === 'eyes'
      ? 'A green dot'
      : (results[0]?.text ?? { calls: [{ name: 'read_file', input: { path: 'a.png' } }] }),
  );
  expect(await owner.dm.asks('look')).toContain('A green dot');
  expect(model.requests.at(-1).images).toEqual([]);
});

test('web_fetch shows a picture, and keeps the euro sign of a Windows text', async () => {
  const site = await startSite(({ url }, response) =>
    url === '/a'
      ? response.end(gif)
      : response.writeHead(200, { 'content-type': 'text/csv; charset=windows-1252' }).end(Buffer.from([0x35, 0x80])),
  );
  const world = await openWorld({ settings: { 'web.privateHosts': [site.host] } });
  const fetch = async (path) => {
    await world.owner.dm.asks(`http://${site.host}${path}`);
    return use(world, world.owner.dm, 'web_fetch', { url: `http://${site.host}${path}` });
  };
  expect(await fetch('/b')).toContain('5€');
  await fetch('/a');
  expect(world.model.requests.at(-1).images).toHaveLength(1);
});

test('a scaled picture reaches the model, wherever the bot crashes', { timeout: 180_000 }, () =>
  crashAtEveryCommit({}, async ({ owner, model }) => {
    await owner.dm.says('look', { files: [document('a.gif', gif)] });
    await owner.dm.sees('You said: look', { times: 1 });
    expect(model.requests.at(-1).images).toHaveLength(1);
  }),
);

test('a long text in ISO-2022-JP is decoded, although its bytes are valid UTF-8', async () => {
  const { owner, model } = await openWorld();
  const content = Buffer.from('\x1b$B$3$l$OF|K\\8l$NJ8>O$G$9!#\x1b(B\n'.repeat(3000), 'latin1');
  await owner.dm.says('look', { files: [document('a.txt', content)] });
  await owner.dm.sees('You said: look');
  expect(model.requests.at(-1).raw).toContain('これは日本語の文章です。');
});

test('search_files finds words in the encodings that read_file reads', async () => {
  const world = await withWorkspace({
    'old.csv': Buffer.from('Müller;Köln', 'latin1'),
    'wide.txt': Buffer.from('\ufeffMüller;Bonn', 'utf16le'),
  });
  const found = await use(world, world.owner.dm, 'search_files', { pattern: 'Müller' });
  expect(found).toMatch(/old\.csv:1:Müller;Köln\nwide\.txt:1:Müller;Bonn/);
});

test('web_fetch offers the keys that its results ask for', async () => {
  const { owner, model } = await openWorld();
  await owner.dm.asks('Hello');
  const { parameters } = model.requests[0].body.tools.find((tool) => tool.function.name === 'web_fetch').function;
  expect(Object.keys(parameters.properties)).toEqual(expect.arrayContaining(['entry', 'page']));
});
