import pLimit from 'p-limit';
import { runScript } from '../../util/isolation.ts';

interface PdfText {
  text: string;
  read: number;
  pages: number;
}

export const pdfLimits = { ms: 30_000, memoryBytes: 512 * 2 ** 20, characters: 2_000_000 };

const reader = new URL('./pdf-reader.js', import.meta.url);
const twoAtOnce = pLimit(2);

/** Rejects if the file is damaged, locked or past a limit. */
export function readPdf(path: string, signal: AbortSignal, limits = pdfLimits): Promise<PdfText> {
  return twoAtOnce(() => runScript<PdfText>(reader, { path, ...limits }, { signal }));
}

/** Tells the model when only some of the pages were read. */
export function withPageNote({ text, read, pages }: PdfText): string {
  return read < pages ? `${text}\n[Only the first ${read} of ${pages} pages were read.]` : text;
}
