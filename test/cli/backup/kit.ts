import { lstatSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { gunzipSync, gzipSync } from 'node:zlib';
import { parseDocument } from 'yaml';
import { restoreBackup } from '../../../src/cli/backup/restore.ts';
import { saveBackup } from '../../../src/cli/backup/save.ts';
import { type Entry, pack, unpack } from '../../../src/cli/backup/tar.ts';
import { loadConfig } from '../../../src/config/load.ts';

type Place = { configFile: string };

function watched<T>(act: (config, path: string, watch) => Promise<T>) {
  return async ({ configFile }: Place, path: string, more = {}) => {
    const warnings: string[] = [];
    const watch = { signal: new AbortController().signal, progress() {}, warn: (text) => warnings.push(text), ...more };
    return { ...(await act(await loadConfig({ file: configFile, env: {} }), path, watch)), warnings };
  };
}

export const backup = watched(saveBackup);
export const restore = watched(restoreBackup);

export function reconfigure({ configFile }: Place, values: Record<string, unknown>): void {
  const document = parseDocument(readFileSync(configFile, 'utf8'));
  for (const [key, value] of Object.entries(values)) document.set(key, value ?? null);
  writeFileSync(configFile, String(document));
}

/** Every name under a folder, with its mode and content. */
export function treeOf(folder: string): Record<string, unknown> {
  const entries = readdirSync(folder).map((name) => {
    const path = join(folder, name);
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return [name, `-> ${readlinkSync(path)}`];
    return [name, stats.isDirectory() ? treeOf(path) : [stats.mode, readFileSync(path, 'latin1')]];
  });
  return Object.fromEntries(entries);
}

/** The backup as another program might have written it. */
export async function repacked(bytes: Buffer, change: (entries: Entry[]) => Entry[]): Promise<Buffer> {
  const entries: Entry[] = [];
  for await (const entry of unpack(Readable.from([gunzipSync(bytes)])))
    entries.push({ ...entry, body: [await buffer(Readable.from(entry.body))] });
  return gzipSync(await buffer(pack(Readable.from(change(entries)))));
}
