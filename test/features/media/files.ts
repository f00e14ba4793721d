import { readdirSync } from 'node:fs';
import { createRequire, syncBuiltinESMExports } from 'node:module';
import { join } from 'node:path';
import { deflateSync } from 'node:zlib';
import { onTestFinished, vi } from 'vitest';

export const png = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==',
  'base64',
);
export const photo = { kind: 'image', name: 'cat.png', mediaType: 'image/png', content: png } as const;
export const voice = { kind: 'voice', name: 'v.ogg', mediaType: 'audio/ogg', content: Buffer.from('OggS') } as const;

export const document = (name: string, content: string | Buffer) =>
  ({ kind: 'document', name, mediaType: 'application/octet-stream', content: Buffer.from(content) }) as const;

/** A PDF with these words on each page. `padding` spaces make a small file that unpacks to a large one. */
export function pdf(pages: string[], padding = 0, font = '/Subtype/Type1/BaseFont/Helvetica'): Buffer {
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${pages.length}/Kids[${pages.map((_, index) => `${4 + index * 2} 0 R`).join(' ')}]>>`,
    `<</Type/Font${font}>>`,
    ...pages.flatMap((words, index) => {
      const drawing = Buffer.concat([
        Buffer.alloc(padding, ' '),
        Buffer.from(`BT /F1 12 Tf 20 700 Td (${words}) Tj ET`, 'latin1'),
      ]);
      const stream = deflateSync(drawing, { level: 1 }).toString('latin1');
      return [
        `<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R>>>>/Contents ${5 + index * 2} 0 R>>`,
        `<</Filter/FlateDecode/Length ${stream.length}>>\nstream\n${stream}\nendstream`,
      ];
    }),
  ];
  let body = '%PDF-1.4\n';
  let table = `xref\n0 ${objects.length + 1}\n0000000000 65535 f \n`;
  for (const [index, object] of objects.entries()) {
    table += `${String(body.length).padStart(10, '0')} 00000 n \n`;
    body += `${index + 1} 0 obj\n${object}\nendobj\n`;
  }
  const trailer = `trailer\n<</Size ${objects.length + 1}/Root 1 0 R>>\nstartxref\n${body.length}\n%%EOF`;
  return Buffer.from(body + table + trailer, 'latin1');
}

export const filesIn = (folder: string) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.parentPath, entry.name));

/** Makes every disk look like one of 64 MiB. */
export function smallDisk(freeBytes: () => number) {
  const fs = createRequire(import.meta.url)('node:fs/promises');
  const { statfs } = fs;
  const spy = vi
    .spyOn(fs, 'statfs')
    .mockImplementation(async (path) =>
      String(path).startsWith('/proc/') ? statfs(path) : { bsize: 1, blocks: 64 * 2 ** 20, bavail: freeBytes() },
    );
  syncBuiltinESMExports();
  onTestFinished(() => {
    spy.mockRestore();
    syncBuiltinESMExports();
  });
}
