import { createServer } from 'node:http';
import { text as readText } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { call, crashAtEveryCommit, openWorld } from '../../kit/index.ts';
import { startLark } from '../../standins/lark.ts';
import { startModel } from '../../standins/model.ts';
import { startOneBot } from '../../standins/onebot.ts';
import { startSatori } from '../../standins/satori.ts';
import { document, png, voice } from './files.ts';

const opus = Buffer.concat([Buffer.from('OggS'), Buffer.alloc(24), Buffer.from('OpusHead'), Buffer.alloc(40)]);
const filesIn = ({ messages }) => messages.flatMap(({ file }) => file ?? []);
const inline = (mimeType, bytes) => ({
  candidates: [{ content: { parts: [{ inlineData: { mimeType, data: bytes.toString('base64') } }] } }],
  usageMetadata: { promptTokenCount: 7, candidatesTokenCount: 1290 },
});

/** A server that draws and speaks as OpenAI and Gemini do, and the config that uses it. */
async function startStudio() {
  const orders = [];
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const answer = (body, status = 200) => void response.writeHead(status).end(JSON.stringify(body));
    if (request.method !== 'POST') return answer({}, 404);
    const body = JSON.parse(await readText(request));
    orders.push(body);
    if (headers.authorization !== 'Bearer studio-key' && headers['x-goog-api-key'] !== 'studio-key')
      return answer({}, 401);
    if (body.model === 'gone') return answer({ error: { message: 'The model gone does not exist.' } }, 404);
    if (url === '/v1/audio/speech') return void response.writeHead(200, { 'content-type': 'audio/ogg' }).end(opus);
    if (url === '/v1/images/generations') return answer({ data: [{ b64_json: png.toString('base64') }] });
    const speaks = body.generationConfig.responseModalities.includes('AUDIO');
    answer(speaks ? inline('audio/L16;codec=pcm;rate=24000', Buffer.alloc(480)) : inline('image/png', png));
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  const chat = await startModel();
  chat.hear('What time is it?');
  chat.respond(({ results, fresh }) => {
    const count = Number(/draw (\d)/.exec(fresh)?.[1] ?? 0);
    if (count)
      return { calls: Array.from({ length: count }, (_, n) => ({ name: 'draw', arguments: `{"prompt":"cat ${n}"}` })) };
    return results.map(({ text }) => text).join('\n') || 'It is **five**.';
  });
  onTestFinished(() => server.close().closeAllConnections());
  onTestFinished(() => chat.close());
  const studio = { baseUrl: `http://127.0.0.1:${server.address().port}/v1`, apiKey: 'studio-key' };
  const providers = {
    local: { type: 'openai-compatible', baseUrl: chat.baseUrl, apiKey: chat.apiKey },
    openai: { type: 'openai', ...studio },
    google: { type: 'google', ...studio },
    anthropic: { type: 'anthropic', ...studio },
  };
  return { orders, chat, config: { providers } };
}

test('anyone gets a file that the model writes, without a card, but no file of the workspace', async () => {
  const { alice, group, model } = await openWorld();
  const sends = (input) => alice.in(group).asks(`@bot ${call('send_file', input)}`);
  await sends({ name: '../sums.csv', content: `a,b\n1,${model.apiKey}` });
  expect(await sends({ path: 'plan.md' })).not.toContain('on its way');
  expect(await sends({ name: 'a.csv' })).toContain('either path, or name and content');
  expect(await sends({ path: 'plan.md', name: 'a', content: 'b' })).toContain('either path, or name and content');
  const [file, ...others] = filesIn(group);
  expect([file.name, others]).toEqual(['sums.csv', []]);
  expect(file.content.toString()).toMatch(/^a,b\n1,/);
  expect(file.content.toString()).not.toContain(model.apiKey);
});

test('a picture goes out as one by its content, and as a file if Telegram refuses its shape', async () => {
  const { owner, model } = await openWorld();
  const tall = Buffer.from(png);
  tall.writeUInt32BE(20_000, 20);
  for (const file of [document('a.bin', png), document('b.png', 'only words'), document('c.png', tall)]) {
    await owner.dm.asks('keep', { files: [file] });
    await owner.dm.asks(call('send_file', { path: /path="([^"]+)"/.exec(model.requests.at(-1).fresh)[1] }));
  }
  expect(filesIn(owner.dm).map(({ shownAs }) => shownAs)).toEqual(['image', undefined, undefined]);
});

test.for([
  ['QQ', startOneBot],
  ['Lark', startLark],
  ['Satori', startSatori],
])('a picture goes out as a picture on %s', async ([, platform]) => {
  const { config } = await startStudio();
  const { owner } = await openWorld({ platform, config, settings: { 'image.model': 'openai/gpt-image-1' } });
  await owner.dm.asks('draw 1');
  expect(filesIn(owner.dm)).toMatchObject([{ content: png, shownAs: 'image' }]);
});

test.for([
  ['openai/gpt-image-1', 4000],
  ['google/gemini-image', 1290],
])('%s draws, at the cost of whoever asked', async ([model, output]) => {
  const { config } = await startStudio();
  const { alice, group, bot } = await openWorld({ config, settings: { 'image.model': model } });
  await alice.in(group).asks('@bot draw 1');
  expect(filesIn(group)).toMatchObject([{ name: 'picture.png', content: png, shownAs: 'image' }]);
  expect(await bot.rows(`SELECT person, output FROM usage WHERE model = '${model}'`)).toEqual([
    { person: alice.id, output },
  ]);
});

test("drawing stops at a member's share, also within one reply", async () => {
  const { config, orders } = await startStudio();
  const settings = { 'image.model': 'openai/gpt-image-1', 'limits.tokensPerDay': 35_000 };
  const { alice, group } = await openWorld({ config, settings });
  await alice.in(group).asks('@bot draw 9');
  expect(orders).toHaveLength(2);
});

test('drawing is not offered without a model, and a provider that cannot draw is named', async () => {
  const { config, chat } = await startStudio();
  const { owner } = await openWorld({ config });
  await owner.dm.asks('hello');
  expect(chat.requests[0].tools).not.toContain('draw');
  await owner.dm.asks('/session.set image.model anthropic/claude');
  expect(await owner.dm.asks('draw 1')).toContain('set image.model to another model');
});

test('a voice message is answered in writing and by voice, and a typed one only in writing', async () => {
  const { config, orders } = await startStudio();
  const settings = { 'transcription.model': 'local/ears', 'speech.model': 'openai/tts' };
  const { owner, bot } = await openWorld({ config, settings });
  await owner.dm.asks('typed');
  await owner.dm.asks('', { files: [voice] });
  expect(owner.dm.messages.map(({ text, file }) => file?.shownAs ?? text)).toEqual([
    'It is five.',
    'It is five.',
    'voice',
  ]);
  expect(orders).toMatchObject([{ model: 'tts', input: 'It is five.' }]);
  expect(await bot.rows("SELECT calls FROM usage WHERE model = 'openai/tts'")).toEqual([{ calls: 1 }]);

  await owner.dm.asks('/session.set speech.model google/tts');
  await owner.dm.asks('', { files: [voice] });
  expect(filesIn(owner.dm).at(-1).name).toBe('answer.wav');
  await owner.dm.asks('/session.set speech.model openai/gone');
  expect(await owner.dm.asks('', { files: [voice] })).toMatch(/It is five.*could not answer by voice.*openai\/gone/s);
});

test('a voice answer survives a crash at every commit', { timeout: 180_000 }, async () => {
  const { config } = await startStudio();
  const settings = { 'transcription.model': 'local/ears', 'speech.model': 'openai/tts' };
  await crashAtEveryCommit({ config, settings }, async ({ owner }) => {
    await owner.dm.asks('', { files: [voice] });
    expect(filesIn(owner.dm)).toMatchObject([{ shownAs: 'voice' }]);
  });
});
