import { crc32 } from 'node:zlib';
import { expect, test } from 'vitest';
import { openWorld } from '../../kit/index.ts';
import { png } from '../media/files.ts';

const mira = {
  name: 'Mira',
  description: '{{char}} keeps a 灯塔.\r\nShe trusts {{User}}.',
  personality: 'dry',
  scenario: null,
  first_mes: 'Ahoy.',
  mes_example: '<START>\n<BOT>: Mind the stairs.',
  creator_notes: 'Follow me for more cards',
};
const v2 = { spec: 'chara_card_v2', data: mira };
const v3 = { spec: 'chara_card_v3', data: mira };

function pictureWith(cards) {
  const chunks = Object.entries(cards).map(([keyword, card]) => {
    const data = Buffer.from(`tEXt${keyword}\0${Buffer.from(JSON.stringify(card)).toString('base64')}`);
    const chunk = Buffer.concat([Buffer.alloc(4), data, Buffer.alloc(4)]);
    chunk.writeUInt32BE(data.length - 4);
    chunk.writeUInt32BE(crc32(data), data.length + 4);
    return chunk;
  });
  return Buffer.concat([png.subarray(0, 33), ...chunks, png.subarray(33)]);
}

async function systemWith(value, file, content) {
  const { trusted, model } = await openWorld({ files: { [`personas/${file}`]: content } });
  await trusted.dm.asks(`/session.set persona ${value}`);
  await trusted.dm.asks('hello');
  return model.requests[0].system;
}

test.each([
  ['Mira.json', 'Mira.json', `\ufeff${JSON.stringify(mira)}`],
  ['mira', 'Mira.json', JSON.stringify(v2)],
  ['Mira Vale.png', 'Mira Vale.PNG', pictureWith({ chara: v2 })],
  ['Mira', 'Mira.png', pictureWith({ chara: { name: 'Old', description: 'Old' }, ccv3: v3 })],
])('the card %s in %s becomes the persona', async (value, file, content) => {
  const system = await systemWith(value, file, content);
  expect(system).toContain('You are Mira.\n\nMira keeps a 灯塔.\nShe trusts the user.\n\nPersonality: dry');
  expect(system).toMatch(/Ahoy\..*Mira: Mind the stairs\.$/s);
  expect(system).not.toContain('more cards');
});

test('a card keeps its constant lore, and loses examples that are too long', async () => {
  const entries = [{ content: 'Always foggy', constant: true }, { content: 'Dragons' }];
  const data = { ...mira, character_book: { entries }, mes_example: 'talk '.repeat(5000) };
  expect(await systemWith('Mira', 'Mira.json', JSON.stringify({ data }))).toMatch(/Ahoy\.\n\nAlways foggy$/);
});

test('a file that is missing or holds no card is refused', async () => {
  const broken = {
    'photo.png': png,
    'cut.png': pictureWith({ chara: v2 }).subarray(0, 90),
    'list.json': '{"name":"x"}',
  };
  const files = Object.fromEntries(Object.entries(broken).map(([name, content]) => [`personas/${name}`, content]));
  const { trusted } = await openWorld({ files });
  const set = (value) => trusted.dm.asks(`/session.set persona ${value}`);
  for (const name of Object.keys(broken)) expect(await set(name)).toContain('holds no character card');
  for (const name of ['Mira.json', 'Mira Vale.png', 'Mira.charx', 'photo.json', 'https://example.com/mira'])
    expect(await set(name)).toContain('no persona file');
  expect(await set('You love Node.js')).not.toContain('no persona file');
});
