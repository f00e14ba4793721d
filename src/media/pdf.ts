// A PDF can unpack to gigabytes or take for ever, so each is read by a process of its own that can be lost.
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import pLimit from 'p-limit';

export interface PdfText {
  text: string;
  read: number;
  pages: number;
}

export const pdfLimits = { ms: 30_000, memoryBytes: 512 * 2 ** 20, characters: 2_000_000 };

const reader = fileURLToPath(new URL('./pdf-reader.js', import.meta.url));
const twoAtOnce = pLimit(2);

/** Rejects if the file is damaged, locked or past a limit. */
export function readPdf(path: string, signal: AbortSignal, limits = pdfLimits): Promise<PdfText> {
  return twoAtOnce(async () => {
    const { stdout } = await promisify(execFile)(process.execPath, [reader, JSON.stringify({ path, ...limits })], {
      env: {},
      signal,
      killSignal: 'SIGKILL',
      // JSON spends up to six bytes on a character.
      maxBuffer: pdfLimits.characters * 7,
    });
    return JSON.parse(stdout);
  });
}
