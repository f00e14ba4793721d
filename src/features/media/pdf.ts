import pLimit from 'p-limit';
import { runApart } from '../../util/apart.ts';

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
  return twoAtOnce(() => runApart<PdfText>(reader, { path, ...limits }, { signal, characters: pdfLimits.characters }));
}
