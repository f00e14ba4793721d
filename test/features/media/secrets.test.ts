import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { expect, test } from 'vitest';
import { defaultLimits } from '../../../src/features/documents/document-limits.js';
import { searchDocument } from '../../../src/features/documents/read.ts';
import { maskInPieces, tracesOf } from '../../../src/util/disguises.ts';
import { call, openWorld } from '../../kit/index.ts';
import { make } from '../documents/programs.ts';
import { pdf } from './files.ts';

const secret = 'sk_live-4f9a7c21d0b3e8';
const zip = (files) =>
  Buffer.from(zipSync(Object.fromEntries(Object.entries(files).map(([name, text]) => [name, Buffer.from(text)]))));
const holds = (content, limits?) => searchDocument(content, tracesOf([secret]), AbortSignal.timeout(30_000), limits);

const docx = (...runs) =>
  zip({
    '[Content_Types].xml':
      '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types"><Override PartName="/word/document.xml" ContentType="application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"/></Types>',
    'word/document.xml': `<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body><w:p>${runs.map((run) => `<w:r><w:t>${run}</w:t></w:r>`).join('')}</w:p></w:body></w:document>`,
  });

test('an archive with a secret is refused, one without is sent whole, and a long text is masked', async () => {
  const { owner, model, dir } = await openWorld({ settings: { workspace: 'desk' } });
  const padding = 'word '.repeat(500_000);
  const files = {
    'bad.zip': zip({ 'a.txt': 'hello', '.env': `KEY=${model.apiKey}\n`.repeat(9) }),
    'good.zip': zip({ 'a.txt': 'KEY=[secret hidden]' }),
    'long.log': padding + Buffer.from(model.apiKey).toString('hex'),
  };
  mkdirSync(join(dir, 'desk'));
  for (const [name, content] of Object.entries(files)) writeFileSync(join(dir, 'desk', name), content);
  expect(await owner.dm.asks(call('send_file', { path: 'bad.zip' }))).toContain('holds a configured secret');
  for (const path of ['good.zip', 'long.log']) await owner.dm.asks(call('send_file', { path }));
  const [archive, log] = owner.dm.messages.flatMap(({ file }) => file?.content ?? []);
  expect([archive, log.toString().slice(padding.length)]).toEqual([files['good.zip'], '[secret hidden]']);
});

test.each([
  ['a Word file, split between two runs', docx(secret.slice(0, 9), secret.slice(9))],
  ['a PDF in a ZIP', zip({ a: 'first', 'b.pdf': pdf(['one', secret]) })],
  ['UTF-16 in a gzip that breaks off', gzipSync(Buffer.from(`${secret} and more`, 'utf16le')).subarray(0, -4)],
  [
    "an e-mail's attachment",
    Buffer.from(
      `From: a@example.com\nMIME-Version: 1.0\nContent-Type: application/gzip\nContent-Transfer-Encoding: base64\n\n${gzipSync(secret).toString('base64')}`,
    ),
  ],
])('a secret is found in %s', async (_, content) => {
  expect(await holds(content)).toBe(true);
});

test('a secret is found in base64, in an archive that follows links in a tar.gz', async () => {
  const inner = gzipSync(`token: ${Buffer.from(secret).toString('base64')}`);
  const script = 'echo hi > a; ln -s a soft; ln a hard; mkdir empty; tar czf all a soft hard empty inner';
  expect(await holds((await make({ inner }, script)).all)).toBe(true);
});

test('a file that unpacks to too much gets no verdict', async () => {
  expect(
    await holds(zip({ a: gzipSync(Buffer.alloc(2 ** 21)) }), { ...defaultLimits, unpackedMiB: 1 }),
  ).toBeUndefined();
});

test('a secret is masked wherever it lies across the cut between two pieces', async () => {
  const spaced = [...secret].join(' ');
  for (let before = 2 ** 17 - 50; before < 2 ** 17 + 5; before += 11) {
    const padding = '.'.repeat(before);
    const masked = await maskInPieces(`${padding}${spaced} end`, [secret]);
    expect([masked.startsWith(padding), masked.slice(before)]).toEqual([true, '[secret hidden] end']);
  }
});
