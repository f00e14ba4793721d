// Lists and unpacks archives with 7-Zip. It sees only a file system in memory, so no name in an archive reaches the disk.
import { isUtf8 } from 'node:buffer';
import { createRequire } from 'node:module';
import { Unreadable } from './document-limits.js';
import { decodeText } from './plain-text.js';

/** @import { Entry, Limits } from './document-limits.js' */

/** @type {import('7z-wasm').SevenZipModuleFactory} */
const startSevenZip = createRequire(import.meta.url)('7z-wasm');

/** This build crashes on a 7z file whose list is encrypted. Such a file names this coder at its end. */
const aesCoder = Buffer.from('06f10701', 'hex');

/**
 * Runs one command on the archive, and gives what it printed.
 * @param {string[]} command @param {Record<string, Buffer>} files @param {Limits} limits
 */
async function run(command, files, { unpackedMiB }, evenIfFailed = false) {
  const output = Buffer.allocUnsafe(unpackedMiB * 2 ** 20);
  let length = 0;
  let complaint = '';
  const sevenZip = await startSevenZip({
    stdout(byte) {
      output[length++] = byte;
      // 7-Zip takes this as a failed write, and stops.
      if (length > output.length) throw new Error('The output is full.');
    },
    stderr(byte) {
      complaint += String.fromCharCode(byte);
    },
  });
  for (const [name, content] of Object.entries(files)) sevenZip.FS.writeFile(name, content);
  let exitCode;
  try {
    // Without a password, 7-Zip would wait for one to be typed.
    exitCode = /** @type {unknown} */ (sevenZip.callMain([...command, '-p-', 'archive']));
  } catch {
    exitCode = 'crashed';
  }
  if (length > output.length) throw new Unreadable('expands');
  if (exitCode === 0 || evenIfFailed) return output.subarray(0, length);
  const isEncrypted = /Wrong password/.test(complaint) || files.archive?.subarray(-256).includes(aesCoder);
  throw new Unreadable(isEncrypted ? 'encrypted' : 'damaged');
}

/** Unpacks a single compressed file, such as a `.gz`. @param {Buffer} archive @param {Limits} limits */
export const decompress = (archive, limits) => run(['e', '-so'], { archive }, limits);

/**
 * Windows writes names in the local code page. They are decoded together, since one is too short to tell it by.
 * @param {Buffer[]} names
 */
async function decodeNames(names) {
  const legacy = names.filter((name) => !isUtf8(name));
  const decoded = (await decodeText(Buffer.concat(legacy.flatMap((name) => [name, Buffer.from('\n')]))))?.split('\n');
  return names.map((name) => (!isUtf8(name) && decoded?.shift()) || name.toString());
}

/** What 7-Zip says of each file, in the order in which it unpacks them. @param {Buffer} listing */
function filesIn(listing) {
  return listing
    .toString('latin1')
    .split('\n\n')
    .map((block) => Object.fromEntries([...block.matchAll(/^(\w+) = (.*)$/gm)].map(([, key, value]) => [key, value])))
    .filter(({ Path, Folder, Attributes = '' }) => Path && Folder !== '+' && !Attributes.startsWith('D'));
}

/** All that can be unpacked, in one run, since a run for each file would take too long. @param {Buffer} archive @param {Limits} limits */
export async function unpackAll(archive, limits) {
  const whole = await run(['e', '-so'], { archive }, limits, true);
  const files = filesIn(await run(['l', '-slt', '-ba'], { archive }, limits, true));
  let end = 0;
  const parts = files
    .filter(({ Encrypted }) => Encrypted !== '+')
    .map(({ Size }) => {
      const start = end;
      end += Number(Size);
      return whole.subarray(start, end);
    });
  // A single compressed file may not state its size, and a damaged archive breaks off.
  return end === whole.length ? parts : [whole, ...(parts.length > 1 ? parts : [])];
}

/** @param {Buffer} archive @param {Limits} limits @returns {Promise<Entry[]>} */
export async function entriesOf(archive, limits) {
  const files = filesIn(await run(['l', '-slt', '-ba'], { archive }, limits))
    .filter(({ Path }) => !Path.startsWith('__MACOSX/'))
    .map((file) => ({ ...file, path: Buffer.from(file.Path, 'latin1') }));
  const names = await decodeNames(files.map(({ path }) => path));
  return files.map(({ path, Size, Encrypted }, index) => ({
    name: (names[index] ?? '').replace(/^\.\//, '').normalize(),
    bytes: Number(Size),
    isEncrypted: Encrypted === '+',
    // The name goes in a file, because an argument could not carry bytes that are not UTF-8.
    read: () => run(['e', '-so', '-spd', '-scsWIN', '-i@wanted'], { archive, wanted: path }, limits),
  }));
}
