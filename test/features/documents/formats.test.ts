import { execFileSync } from 'node:child_process';
import { gzipSync } from 'node:zlib';
import { burn } from '@kenjiuno/msgreader/lib/Burner.js';
import { unzipSync, zipSync } from 'fflate';
import { beforeAll, describe, expect, test } from 'vitest';
import { defaultLimits } from '../../../src/features/documents/document-limits.js';
import { readDocument } from '../../../src/features/documents/read.ts';
import { pdf } from '../media/files.ts';
import { lacks, letter, make, paragraph, printToPdf, saveAs, slides, table, workbook } from './programs.ts';

const read = (content, request = {}, limits = {}) =>
  readDocument(Buffer.from(content), request, new AbortController().signal, { ...defaultLimits, ...limits });
const textOf = async (content, request = {}) => (await read(content, request)).text;
const identify = ({ content }, format = '%m %wx%h') =>
  execFileSync('identify', ['-format', format, '-'], { input: content, encoding: 'utf8' });
const firstHalf = (content) => content.subarray(0, content.length / 2);

function madeBy(sources, script) {
  const files: Record<string, Buffer> = {};
  beforeAll(async () => void Object.assign(files, await make(sources, script)), 180_000);
  return files;
}

describe.skipIf(lacks('soffice'))('office files (need LibreOffice)', () => {
  const header = `<office:automatic-styles><style:page-layout style:name="a"/></office:automatic-styles><office:master-styles><style:master-page style:name="Standard" style:page-layout-name="a"><style:header>${paragraph('Oak &amp; Ash School')}</style:header></style:master-page></office:master-styles>`;
  const files = madeBy(
    {
      'letter.fodt': letter(
        paragraph('Grüße, 家长: 12 €') +
          table('t', [
            ['Day', 'Place'],
            ['Monday', 'Zoo'],
          ]),
        header,
      ),
      'form.html': `<meta charset="utf-8"><form><p><input name="Child" value="Zoë Müller"><p>Tick <input type="checkbox" name="Swims" checked><input type="checkbox" name="Vegan"></form>`,
      'book.fods': workbook({
        Budget: [
          ['Item', 'Cost', 'Due'],
          ['Bus', 12.5, '2027-03-04'],
        ],
        名单: [['Müller']],
      }),
      'single.fods': workbook({ Marks: [['Ada', 1]] }),
      'filtered.fods': workbook({ Marks: [['Ada'], ['Bo'], ['Cy']] }).replace(
        /<table:table-row>(?=<[^>]*><text:p>Bo)/,
        '<table:table-row table:visibility="filter">',
      ),
      'draft.fodt': letter(paragraph(`Leave at <office:annotation>${paragraph('Too early')}</office:annotation>six`)),
      'talk.fodp': slides(['First slide', '', '第二页']),
    },
    saveAs({
      'letter.fodt': ['docx', 'doc', 'odt', 'rtf', 'epub', 'locked.docx', 'locked.doc', 'locked.odt'],
      'form.html': ['pdf'],
      'book.fods': ['xlsx', 'xls', 'ods', 'locked.xlsx', 'locked.xls'],
      'single.fods': ['xlsx', 'xls', 'ods'],
      'filtered.fods': ['xlsx', 'xls', 'ods'],
      'draft.fodt': ['docx', 'odt'],
      'talk.fodp': ['pptx', 'ppt', 'odp'],
    }),
  );

  test.each(['docx', 'doc', 'odt', 'rtf', 'epub'])(
    'a letter saved as %s gives its words and its table',
    async (type) => {
      expect(await textOf(files[`letter.${type}`])).toMatch(
        /Grüße, 家长: 12 €.*\| Day \| Place \|.*\| Monday \| Zoo \|/s,
      );
    },
  );

  test.each(['docx', 'odt'])('the letterhead and the comments of %s are read apart from its text', async (type) => {
    expect(await textOf(files[`letter.${type}`])).toContain('[Header: Oak & Ash School]');
    expect(await textOf(files[`draft.${type}`])).toBe('[Comment: Too early]\n\nLeave at six');
  });

  test.each(['xlsx', 'xls', 'ods'])('rows that a filter hides in %s are read', async (type) => {
    expect(await textOf(files[`filtered.${type}`])).toMatch(/Ada.*Bo.*Cy/s);
  });

  test('a formula that was never worked out is shown in its cell', async () => {
    const parts = unzipSync(files['single.xlsx']);
    const name = 'xl/worksheets/sheet1.xml';
    const sheet = Buffer.from(parts[name]).toString();
    parts[name] = Buffer.from(sheet.replace(/<c r="B1".*?<\/c>/, '<c r="B1"><f>1+1</f><v></v></c>'));
    expect(await textOf(zipSync(parts))).toContain('| Ada | =1+1 |');
  });

  test.each(['pptx', 'odp'])('slides saved as %s are numbered, empty ones too', async (type) => {
    expect((await textOf(files[`talk.${type}`])).split(/\n+/)).toEqual([
      '[Slide 1]',
      'First slide',
      '[Slide 2]',
      '[Slide 3]',
      '第二页',
    ]);
  });

  test.each(['xlsx', 'xls', 'ods'])('a workbook saved as %s gives its sheets by name', async (type) => {
    expect(await textOf(files[`book.${type}`])).toMatch(/Budget.*\| Bus \| 12\.5 \| 2027-03-04 \|.*名单.*Müller/s);
  });

  test.each(['xlsx', 'xls', 'ods'])('the only sheet in %s is named too', async (type) => {
    expect(await textOf(files[`single.${type}`])).toMatch(/Marks.*\| Ada \| 1 \|/s);
  });

  test.each(['pptx', 'ppt', 'odp'])('slides saved as %s are read in order', async (type) => {
    expect(await textOf(files[`talk.${type}`])).toMatch(/First slide.*第二页/s);
  });

  test('a filled form gives its values', async () => {
    expect(await textOf(files['form.pdf'])).toMatch(/Child: Zoë Müller.*Swims: Yes.*Vegan: \(not ticked\)/s);
  });

  test.each(['letter.locked.docx', 'letter.locked.doc', 'letter.locked.odt', 'book.locked.xlsx', 'book.locked.xls'])(
    '%s is called encrypted',
    (name) => expect(read(files[name])).rejects.toThrow('It is encrypted'),
  );

  test.each(['letter.docx', 'letter.doc', 'book.xlsx', 'book.xls', 'talk.odp'])(
    'half of %s is called damaged',
    (name) => expect(read(firstHalf(files[name]))).rejects.toThrow('It is damaged'),
  );
});

describe.skipIf(lacks('chromium', 'qpdf', 'convert'))('PDFs (need Chromium, qpdf and ImageMagick)', () => {
  const words = ['The office filed a final offer.', '家长您好，明天见。', '日本語の文章です。'];
  const files = madeBy(
    {
      'page.html': `<meta charset="utf-8">${words.map((line) => `<p>${line}`).join('')}`,
      'scan.html': '<img src="scan.png" style="display:block;break-after:page">'.repeat(3),
    },
    `convert -size 600x800 xc:red scan.png
    ${printToPdf('page')}
    ${printToPdf('scan')}
    qpdf --encrypt secret owner 256 -- page.pdf locked.pdf
    qpdf --encrypt '' owner 256 --extract=n -- page.pdf guarded.pdf
    qpdf --empty --pages page.pdf scan.pdf 1-3 -- mixed.pdf`,
  );

  test.each(['page.pdf', 'guarded.pdf'])('%s comes out as it was typed', async (name) => {
    expect(await read(files[name])).toEqual({ text: words.join('\n'), pictures: [] });
  });

  test('scanned pages come as pictures, a few at a time', async () => {
    const { text, pictures } = await read(files['mixed.pdf'], {}, { pictures: 2 });
    expect(text).toMatch(/final offer.*Page 2 is a picture, which is attached.*read again with page 4/s);
    expect(pictures.map((each) => identify(each, '%m %h %[fx:round(p{500,500}.r-p{500,500}.b)]'))).toEqual(
      Array(2).fill('JPEG 1600 1'),
    );
    expect((await read(files['mixed.pdf'], { page: 4 })).pictures).toHaveLength(1);
  });

  test('what is wrong with one is named', async () => {
    await expect(read(files['locked.pdf'])).rejects.toThrow('It is encrypted');
    await expect(read(firstHalf(files['page.pdf']))).rejects.toThrow('It is damaged');
    await expect(read(files['page.pdf'], { page: 2 })).rejects.toThrow('no such page');
  });
});

test.each([
  ['UniGB-UCS2-H', 'GB1', '5bb6957f', '家长'],
  ['90ms-RKSJ-H', 'Japan1', '93fa967b', '日本'],
])('a PDF that embeds no font and names the character map %s is read', async (map, ordering, hex, text) => {
  const font = `/Subtype/Type0/BaseFont/Song/Encoding/${map}/DescendantFonts[<</Type/Font/Subtype/CIDFontType0/BaseFont/Song/CIDSystemInfo<</Registry(Adobe)/Ordering(${ordering})/Supplement 2>>>>]`;
  expect(await textOf(pdf([Buffer.from(hex, 'hex').toString('latin1')], 0, font))).toBe(text);
});

describe.skipIf(lacks('convert', 'heif-enc'))('pictures (need ImageMagick and heif-enc)', () => {
  const files = madeBy(
    {},
    `convert -size 400x300 plasma: -scale 4032x3024 -quality 98 photo.jpg
    convert -size 400x300 gradient: small.png
    for type in gif bmp tiff webp; do convert small.png small.$type; done
    heif-enc small.png -o small.heic
    convert small.png -depth 8 PNG24:plain.png; heif-enc --avif plain.png -o small.avif
    convert small.png -orient RightTop sideways.tiff
    convert small.png small.png pages.tiff
    convert -size 800x6000 gradient: long.png
    convert -size 9x9 xc:none clear.gif`,
  );
  const shapesOf = async (name) => (await read(files[name])).pictures.map((each) => identify(each));

  test('a 12-megapixel photo is scaled down', async () => {
    const [picture] = (await read(files['photo.jpg'])).pictures;
    expect(identify(picture)).toBe('JPEG 2000x1500');
    expect(picture.content.length).toBeLessThan(2 ** 20);
  });

  test.each(['heic', 'avif', 'gif', 'bmp', 'tiff'])('%s becomes JPEG', async (type) => {
    expect(await shapesOf(`small.${type}`)).toEqual(['JPEG 400x300']);
  });

  test.each(['png', 'webp'])('a small %s is left as it is', async (type) => {
    const content = files[`small.${type}`];
    expect((await read(content)).pictures).toEqual([{ mediaType: `image/${type}`, content }]);
  });

  test('a picture is turned upright, each page is shown, and a long screenshot stays legible', async () => {
    expect(await shapesOf('sideways.tiff')).toEqual(['JPEG 300x400']);
    expect(await shapesOf('pages.tiff')).toHaveLength(2);
    expect(await shapesOf('long.png')).toEqual(Array(3).fill('JPEG 800x2000'));
  });

  test('what is transparent turns white', async () => {
    expect(identify((await read(files['clear.gif'])).pictures[0], '%[fx:round(mean)]')).toBe('1');
  });

  test.each(['small.png', 'small.heic', 'photo.jpg'])('half of %s is called damaged', (name) =>
    expect(read(firstHalf(files[name]))).rejects.toThrow('It is damaged'),
  );
});

describe.skipIf(lacks('zip', '7z', 'xz', 'iconv'))('archives (need zip, 7z, xz and iconv)', () => {
  const files = madeBy(
    { 'a.pdf': pdf(['Packed page']), 'note.txt': 'Grüße' },
    `mkdir trip; cp a.pdf trip/; cp note.txt 'trip/名单 [1].txt'
    zip -qr a.zip trip; 7z a a.7z trip; tar cf a.tar trip; tar czf a.tgz trip; tar cJf a.txz trip
    zip -q outer.zip a.tgz; xz -k note.txt
    zip -qP secret locked.zip note.txt; 7z a -psecret -mhe locked.7z note.txt
    mkdir old; cp note.txt "old/$(printf 学校家长会通知.txt | iconv -t gbk)"; LC_ALL=C zip -qr windows.zip old
    head -c 70M /dev/zero | zip -q1 bomb.zip -`,
  );

  test.each(['a.zip', 'a.7z', 'a.tar', 'a.tgz', 'a.txz'])('%s gives its list, and a file on request', async (name) => {
    const lines = (await textOf(files[name])).split('\n').slice(1).sort();
    expect(lines).toEqual([expect.stringContaining('trip/a.pdf'), 'trip/名单 [1].txt (7 bytes)']);
    expect(await textOf(files[name], { entry: 'trip/名单 [1].txt' })).toBe('Grüße');
  });

  test('a document in an archive in an archive is read, and so is a compressed text', async () => {
    expect(await textOf(files['outer.zip'], { entry: 'a.tgz/trip/a.pdf' })).toBe('Packed page');
    expect(await textOf(files['note.txt.xz'])).toBe('Grüße');
  });

  test('names in a Windows code page are decoded', async () => {
    expect(await textOf(files['windows.zip'], { entry: 'old/学校家长会通知.txt' })).toBe('Grüße');
  });

  test('what is wrong with one is named', async () => {
    await expect(read(files['locked.zip'])).rejects.toThrow('It is encrypted');
    await expect(read(files['locked.7z'])).rejects.toThrow('It is encrypted');
    await expect(read(firstHalf(files['a.zip']))).rejects.toThrow('It is damaged');
    await expect(read(files['a.zip'], { entry: 'b.txt' })).rejects.toThrow('no file of that name');
    await expect(read(files['bomb.zip'], { entry: '-' })).rejects.toThrow('limit of 64 MB');
  });
});

test.skipIf(lacks('iconv')).each([
  ['cp1252', 'Müller;Köln'],
  ['cp1252', 'Name;Ort;Preis\nMüller;Köln;12 €'],
  ['cp1252', 'Crème brûlée;Besançon;à côté'],
  ['cp1252', 'José;São Paulo;Señor'],
  ['cp1252', 'Søren;Århus;Bjørn Sæther'],
  ['cp1252', 'It’s £5 – “fine”'],
  ['cp1252', `${'id;name\n'.repeat(40_000)}1;Müller`],
  ['cp1250', 'Imię;Miasto\nMichał;Łódź'],
  ['cp1251', 'Имя;Город\nИван;Москва'],
  ['cp1254', 'İstanbul;Çağrı Şahin'],
  ['gbk', '姓名,城市\n张三,北京'],
  ['big5', '姓名,城市\n張三,臺北'],
  ['shift_jis', '名前,住所\n山田,東京'],
  ['euc-jp', 'これは日本語の文章です。'],
  ['iso-2022-jp', 'これは日本語の文章です。'],
  ['euc-kr', '이름,도시\n김철수,서울'],
  ['gbk', '价格'],
  ['cp850', 'Müller;Köln;Größe\nJürgen;Düsseldorf;groß'],
  ['macintosh', 'Crème brûlée;Besançon;à côté'],
  ['cp866', 'Уважаемые родители, завтра собрание.'],
  ['iso-8859-5', 'Уважаемые родители, завтра собрание.'],
  ['cp1252', 'don’t'],
  ['cp1252', 'We don’t go to the café – it’s closed'],
  ['cp1252', 'id,name\n1,José\n2,O’Brien'],
  ['cp1252', 'Größe: „groß“ – 5 m²'],
  ['cp1252', 'Dear parents, we’re off on Monday. Don’t forget your child’s lunch. '.repeat(20)],
  ['cp1252', 'café au lait'],
  ['utf-16', 'BMW;Köln;价格'],
  ['utf-16le', 'Name;Place\nMüller;Köln'],
])('text in %s is decoded (needs iconv): %#', async (encoding, text) => {
  expect(await textOf(execFileSync('iconv', ['-f', 'utf-8', '-t', encoding], { input: text }))).toBe(text);
});

test('a stray zero byte does not make a text unreadable', async () => {
  expect(await textOf('Name,Ort\nMül\0ler,Köln\n')).toBe('Name,Ort\nMüller,Köln\n');
});

test('an e-mail gives its headers and its words, and an attachment on request', async () => {
  const mail = `From: =?utf-8?Q?Zo=C3=AB?= <zoe@example.com>
Subject: Trip
MIME-Version: 1.0
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html; charset=iso-8859-15
Content-Transfer-Encoding: quoted-printable

<p>Bring <b>12 =A4</b></p>
--b
Content-Type: application/pdf; name=plan.pdf
Content-Transfer-Encoding: base64

${pdf(['The plan']).toString('base64')}
--b--`;
  expect(await textOf(mail)).toMatch(/^From: Zoë <zoe@example.com>\nSubject: Trip\n\nBring 12 €.*plan\.pdf/s);
  expect(await textOf(mail, { entry: 'plan.pdf' })).toBe('The plan');
});

test('a byte order mark is not part of the text', async () => {
  const wide = () => Buffer.from('\ufeff价格 café', 'utf16le');
  for (const content of ['\ufeff价格 café', wide(), wide().swap16()]) expect(await textOf(content)).toBe('价格 café');
});

test('a file of another kind is not read as text', async () => {
  const noise = Buffer.from(Array.from({ length: 999 }, (_, index) => (index * index * 31 + index) % 251));
  await expect(read(noise)).rejects.toThrow('Its format is unknown');
  await expect(read('SQLite format 3\0'.padEnd(200, '\0'))).rejects.toThrow('(sqlite)');
});

test('reading stops at each limit, and says which', async () => {
  const long = pdf(['a'.repeat(60), 'b'.repeat(60), 'c'.repeat(60)]);
  expect((await read(long, {}, { characters: 250 })).text).toMatch(/b\n\n\[Pages 3 to 3 were not read/);
  await expect(read(long, {}, { ms: 1 })).rejects.toThrow('limit of 0.001 s');
  await expect(read(pdf(['small'], 200 * 2 ** 20), {}, { memoryMiB: 200 })).rejects.toThrow('200 MB of memory');
  await expect(read(gzipSync(Buffer.alloc(2 ** 21)), {}, { unpackedMiB: 1 })).rejects.toThrow('limit of 1 MB');
});

// No program on Linux saves Outlook's format, so its container is written by the library.
test("Outlook's e-mail is read too", async () => {
  const streams = Object.entries({ '0037': 'Ausflug', '0C1A': 'Zoë', '1000': 'Bring 12 €' }).map(([tag, text]) => {
    const content = new Uint8Array(Buffer.from(text, 'utf16le'));
    return { name: `__substg1.0_${tag}001F`, type: 2, length: content.length, binaryProvider: () => content };
  });
  const mail = burn([{ name: 'Root Entry', type: 5, length: 0, children: [1, 2, 3] }, ...streams]);
  expect(await textOf(mail)).toBe('From: Zoë\nSubject: Ausflug\n\nBring 12 €');
});
