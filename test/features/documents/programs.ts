// Makes files with the programs that people make them with, so that no sample from outside is kept.
import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { mkdtemp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const isInstalled = (program) =>
  (process.env.PATH ?? '').split(delimiter).some((dir) => existsSync(join(dir, program)));

/** Without the programs a suite is skipped, except in CI, where it fails. */
export const lacks = (...programs: string[]) => !process.env.CI && !programs.every(isInstalled);

/** Runs a shell script among `sources` in a new folder, and gives the files that are there afterwards. */
export async function make(sources: Record<string, string | Buffer>, script: string): Promise<Record<string, Buffer>> {
  const cwd = await mkdtemp(join(tmpdir(), 'errand-'));
  try {
    for (const [name, content] of Object.entries(sources)) await writeFile(join(cwd, name), content);
    const env = { PATH: process.env.PATH, HOME: join(cwd, 'home'), LANG: 'C.UTF-8' };
    await promisify(execFile)('bash', ['--norc', '-ec', `mkdir home\n${script}`], { cwd, env });
    const files = (await readdir(cwd, { withFileTypes: true })).filter((entry) => entry.isFile());
    return Object.fromEntries(
      await Promise.all(files.map(async ({ name }) => [name, await readFile(join(cwd, name))])),
    );
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** A line of script that saves each source in its formats, in one run of LibreOffice, which is slow to start. */
export const saveAs = (formats: Record<string, string[]>) =>
  `/usr/bin/python3 ${JSON.stringify(join(import.meta.dirname, 'save-as.py'))} '${JSON.stringify(formats)}'`;

export const printToPdf = (name: string) =>
  `chromium --headless --no-sandbox --disable-gpu --disable-background-networking --disable-component-update --no-pdf-header-footer --print-to-pdf=${name}.pdf ${name}.html`;

const namespaces = Object.entries({
  ...Object.fromEntries(['office', 'text', 'table', 'style'].map((name) => [name, name])),
  draw: 'drawing',
  number: 'datastyle',
  svg: 'svg-compatible',
}).map(([prefix, name]) => `xmlns:${prefix}="urn:oasis:names:tc:opendocument:xmlns:${name}:1.0"`);

const flat = (kind, body, styles = '') =>
  `<?xml version="1.0" encoding="UTF-8"?><office:document ${namespaces.join(' ')} office:version="1.2" office:mimetype="application/vnd.oasis.opendocument.${kind}">${styles}<office:body><office:${kind}>${body}</office:${kind}></office:body></office:document>`;

export const paragraph = (text) => `<text:p>${text}</text:p>`;

function cell(value) {
  if (typeof value === 'number') return `<table:table-cell office:value-type="float" office:value="${value}"/>`;
  if (/^\d{4}-/.test(value))
    return `<table:table-cell table:style-name="day" office:value-type="date" office:date-value="${value}"/>`;
  return `<table:table-cell office:value-type="string">${paragraph(value)}</table:table-cell>`;
}

export const table = (name, rows) =>
  `<table:table table:name="${name}"><table:table-column table:number-columns-repeated="${rows[0].length}"/>${rows.map((row) => `<table:table-row>${row.map(cell).join('')}</table:table-row>`).join('')}</table:table>`;

const dateStyle = `<office:automatic-styles><number:date-style style:name="iso"><number:year number:style="long"/><number:text>-</number:text><number:month number:style="long"/><number:text>-</number:text><number:day number:style="long"/></number:date-style><style:style style:name="day" style:family="table-cell" style:data-style-name="iso"/></office:automatic-styles>`;

/** These give LibreOffice's flat XML, to be saved as `.fodt`, `.fods` and `.fodp`. */
export const letter = (body: string, styles = '') => flat('text', body, styles);
export const workbook = (sheets: Record<string, unknown[][]>) =>
  flat(
    'spreadsheet',
    Object.entries(sheets)
      .map(([name, rows]) => table(name, rows))
      .join(''),
    dateStyle,
  );
export const slides = (texts: string[]) =>
  flat(
    'presentation',
    texts
      .map(
        (text) =>
          `<draw:page><draw:frame svg:x="1cm" svg:y="1cm" svg:width="20cm" svg:height="5cm"><draw:text-box>${paragraph(text)}</draw:text-box></draw:frame></draw:page>`,
      )
      .join(''),
  );
