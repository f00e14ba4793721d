// Tar as a stream of entries, on the library's headers. Its packer fails on a file that is still growing, and its
// parser misreads a long name with a line break in it. Any chat with a workspace can make both.
import { Header } from 'tar';
import { DamagedBackup } from './format.ts';

interface EntryHead {
  path: string;
  type: string;
  size: number;
  mode?: number;
  mtime?: Date;
  linkpath?: string;
}

export interface Entry extends EntryHead {
  /** Exactly `size` bytes. It is read before the next entry is asked for, or not at all. */
  body: Iterable<Buffer> | AsyncIterable<Buffer>;
}

const blockBytes = 512;
const joinedBytes = 128 * 1024;
/** As GNU tar does it: a name too long for a header goes first, in an entry of its own. */
const longNames = new Map<string, 'path' | 'linkpath'>([
  ['NextFileHasLongPath', 'path'],
  ['NextFileHasLongLinkpath', 'linkpath'],
]);

const isLong = (name: string): boolean => Buffer.byteLength(name) >= 100;
const paddingOf = (size: number): number => (blockBytes - (size % blockBytes)) % blockBytes;

export function textEntry(path: string, text: string): Entry {
  const bytes = Buffer.from(text);
  return { path, type: 'File', size: bytes.length, mode: 0o600, mtime: new Date(), body: [bytes] };
}

async function joined(body: Entry['body']): Promise<Buffer> {
  const chunks: Buffer[] = [];
  for await (const chunk of body) chunks.push(chunk);
  return Buffer.concat(chunks);
}

export async function contentOf({ body }: Entry): Promise<string> {
  return (await joined(body)).toString();
}

function headerOf({ path, type, size, mode, mtime, linkpath }: EntryHead): Buffer {
  const block = Buffer.alloc(blockBytes);
  const time = mtime && mtime.getTime() >= 0 ? mtime : undefined;
  const fitted = (name: string): string => (isLong(name) ? 'long' : name);
  const fields = { size, mode, mtime: time, type: type as Header['type'], linkpath: fitted(linkpath ?? '') };
  new Header({ ...fields, path: fitted(path) }).encode(block);
  return block;
}

async function* blocksOf(entry: Entry): AsyncGenerator<Buffer> {
  for (const [type, field] of longNames) {
    const name = entry[field] ?? '';
    if (isLong(name)) yield* blocksOf({ ...textEntry('././@LongLink', `${name}\0`), type });
  }
  yield headerOf(entry);
  yield* entry.body;
  if (paddingOf(entry.size) > 0) yield Buffer.alloc(paddingOf(entry.size));
}

/** Small blocks are joined, since each costs the compressor a trip to another thread. */
export async function* pack(entries: AsyncIterable<Entry>): AsyncGenerator<Buffer> {
  const blocks: Buffer[] = [];
  let bytes = 0;
  for await (const entry of entries) {
    for await (const part of blocksOf(entry)) {
      blocks.push(part);
      bytes += part.length;
      if (bytes < joinedBytes) continue;
      yield Buffer.concat(blocks.splice(0));
      bytes = 0;
    }
  }
  yield Buffer.concat([...blocks, Buffer.alloc(2 * blockBytes)]);
}

/** Hands out a stream by the byte, and reads no further than has been asked for. */
class Reader {
  position = 0;
  readonly #chunks: AsyncIterator<Buffer>;
  #unread: Buffer = Buffer.alloc(0);

  constructor(chunks: AsyncIterable<Buffer>) {
    this.#chunks = chunks[Symbol.asyncIterator]();
  }

  async *upTo(end: number): AsyncGenerator<Buffer> {
    while (this.position < end) {
      if (this.#unread.length === 0) this.#unread = (await this.#chunks.next()).value;
      if (!this.#unread) throw new DamagedBackup('it ends too early');
      const part = this.#unread.subarray(0, end - this.position);
      this.#unread = this.#unread.subarray(part.length);
      this.position += part.length;
      yield part;
    }
  }

  async skipTo(end: number): Promise<void> {
    for await (const _ of this.upTo(end));
  }

  async drain(): Promise<void> {
    while (!(await this.#chunks.next()).done);
  }
}

/** It reads the stream to its very end, where gzip has its checksum. */
export async function* unpack(chunks: AsyncIterable<Buffer>): AsyncGenerator<Entry> {
  const reader = new Reader(chunks);
  let long: Partial<EntryHead> = {};
  for (;;) {
    const header = new Header(await joined(reader.upTo(reader.position + blockBytes)));
    if (header.nullBlock) return await reader.drain();
    if (!header.cksumValid) throw new DamagedBackup('an entry is garbled');
    const { path = '', type, size = 0, mode, mtime, linkpath } = header;
    const end = reader.position + size;
    const entry = { path, type, size, mode, mtime, linkpath, ...long, body: reader.upTo(end) };
    const field = longNames.get(type);
    long = field ? { ...long, [field]: (await contentOf(entry)).slice(0, -1) } : {};
    if (!field) yield entry;
    await reader.skipTo(end + paddingOf(size));
  }
}
