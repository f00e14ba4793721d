// The limits on reading one file, and the ways in which reading can fail. Errand and the reader's process share them.

export const defaultLimits = {
  ms: 30_000,
  memoryMiB: 768,
  /** Text beyond this is left out, and the model is told. */
  characters: 2_000_000,
  /** The most that one file in an archive may unpack to. */
  unpackedMiB: 64,
  /** How many scanned pages are shown at once. */
  pictures: 8,
};

/** @typedef {typeof defaultLimits} Limits */
/** @typedef {'encrypted' | 'damaged' | 'unknown' | 'expands' | 'time' | 'memory' | 'noEntry' | 'noPage'} Problem */

/**
 * @typedef {object} Request
 * @property {string} [entry] A file in an archive, or an e-mail's attachment. `a.zip/b.txt` reaches into one in it.
 * @property {number} [page] The page of a PDF to start at, from 1.
 */

/** @typedef {{ pattern: string, letters: string[] }} Sought A regular expression, and runs of letters and digits in lower case. */
/** @typedef {Request & { limits: Limits, soughtBytes?: number }} Job For a search, the input starts with a `Sought` as JSON. */
/** @typedef {{ mediaType: string, content: Uint8Array }} Picture */
/** @typedef {{ text: string, pictures?: Picture[], hasMore?: boolean }} Content */
/** @typedef {{ name: string, bytes: number, isEncrypted?: boolean, read(): Promise<Buffer> }} Entry */

export class Unreadable extends Error {
  /** @param {Problem} problem @param {string} [format] */
  constructor(problem, format) {
    super(problem);
    this.problem = problem;
    this.format = format;
  }
}

/** The libraries throw all sorts of things at a damaged file. @param {unknown} error @returns {Problem} */
export function problemOf(error) {
  // A library that is not installed is no fault of the file's.
  if (/MODULE_NOT_FOUND|ENOENT/.test(Object(error).code)) throw error;
  return error instanceof Unreadable ? error.problem : 'damaged';
}
