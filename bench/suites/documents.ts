// Reading a file must cost in proportion to its size. The files are made with LibreOffice, ImageMagick and the like.
import { readDocument } from '../../src/features/documents/read.ts';
import {
  letter,
  make,
  paragraph,
  printToPdf,
  saveAs,
  slides,
  workbook,
} from '../../test/features/documents/programs.ts';
import { type Figure, medianTime, ratio } from '../figures.ts';

const sentence = (nth: number): string =>
  `${nth}. The bus to Köln leaves at eight, and the trip costs 12 € for each child.`;
const times = <T>(length: number, make: (nth: number) => T): T[] => Array.from({ length }, (_, nth) => make(nth));

const formats = {
  'letter.fodt': ['docx', 'doc', 'odt', 'rtf', 'epub', 'pdf'],
  'book.fods': ['xlsx', 'xls', 'ods'],
  'talk.fodp': ['pptx', 'ppt', 'odp'],
};

/** At scale 1: five pages, 1,000 rows, 10 slides, a 3-megapixel photo, two scanned pages and 20 packed files. */
async function filesAt(scale: number): Promise<Record<string, Buffer>> {
  const text = times(250 * scale, sentence);
  const sources = {
    'letter.fodt': letter(text.map(paragraph).join('')),
    'book.fods': workbook({ Costs: times(1000 * scale, (nth) => [sentence(nth), nth, '2027-03-04']) }),
    'talk.fodp': slides(times(10 * scale, sentence)),
    'utf-8.txt': text.join('\n'),
    'mail.eml': `From: ada@example.com\nMIME-Version: 1.0\nContent-Type: text/html; charset=utf-8\n\n<p>${text.join('<p>')}`,
  };
  return make(
    sources,
    `${saveAs(formats)}
    rm *.fod?
    iconv -f utf-8 -t cp1252 utf-8.txt > cp1252.txt
    convert -size 400x300 plasma: -scale ${Math.round(500 * Math.sqrt(scale))}% photo.jpg
    heif-enc -p preset=ultrafast photo.jpg -o photo.heic
    mkdir parts; split -n ${20 * scale} utf-8.txt parts/
    zip -qr files.zip parts; 7z a files.7z parts; tar czf files.tgz parts
    convert -size 1240x1754 pattern:bricks parts/page.jpg
    echo '${'<img src="parts/page.jpg" height="900">'.repeat(2 * scale)}' > scan.html
    ${printToPdf('scan')}; rm scan.html`,
  );
}

export async function run(): Promise<Figure[]> {
  const [usual, large] = [await filesAt(1), await filesAt(10)];
  const { signal } = new AbortController();
  const time = (content: Buffer): Promise<number> => medianTime(3, () => readDocument(content, {}, signal));
  const figures: Figure[] = [];
  for (const [name, content] of Object.entries(usual)) {
    const [usualMs, largeMs] = [await time(content), await time(large[name] as Buffer)];
    figures.push(ratio(`${name}: ten times the usual size beside it`, largeMs, usualMs, 'ms', { atMost: 15 }));
  }
  return figures;
}
