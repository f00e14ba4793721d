// Reads a folder of files that the owner may add, change or remove while Errand runs, and parses each version once.
import { stat } from 'node:fs/promises';
import { LRUCache } from 'lru-cache';
import type { Clock } from '../util/clock.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import { readText } from './private-file.ts';
import type { Settings } from './settings/settings.ts';

/** A listing is reused for this long, so that a busy bot does not read the disk on every turn. */
const staleMs = 2000;

interface Services {
  clock: Clock;
  log: Log;
  settings: Settings;
}

interface FileKind<Item> {
  /** Starts the warning about a skipped file, such as "An agent file". */
  title: string;
  find(folder: string): Promise<string[]>;
  /** What it throws is logged, and the file is skipped. */
  parse(path: string, content: string, services: Services): Item;
}

/** By path. A file that did not load has no item, and is not complained of again until it changes. */
type Listing<Item> = Map<string, { version: string; item?: Item }>;

type FolderReader<Item> = (services: Services, folder: string, fresh?: boolean) => Promise<Item[]>;

export function folderReader<Item>({ title, find, parse }: FileKind<Item>): FolderReader<Item> {
  const listings = new LRUCache<string, { at: number; listing: Promise<Listing<Item>> }>({ max: 256 });

  async function read(services: Services, path: string): Promise<Item | undefined> {
    try {
      return parse(path, (await readText(path)) ?? '', services);
    } catch (error) {
      services.log.warn(`${title} was skipped. ${messageOf(error)}`);
      return undefined;
    }
  }

  async function list(services: Services, folder: string, before: Listing<Item> | undefined): Promise<Listing<Item>> {
    const listing: Listing<Item> = new Map();
    for (const path of (await find(folder)).sort()) {
      const stats = await stat(path).catch(() => undefined);
      if (!stats?.isFile()) continue;
      const version = `${stats.ctimeMs} ${stats.size}`;
      const known = before?.get(path);
      listing.set(path, known?.version === version ? known : { version, item: await read(services, path) });
    }
    return listing;
  }

  return async (services, folder, fresh = false) => {
    const at = services.clock.now();
    const known = listings.get(folder);
    const entry =
      known && !fresh && Math.abs(at - known.at) < staleMs
        ? known
        : { at, listing: Promise.resolve(known?.listing).then((before) => list(services, folder, before)) };
    listings.set(folder, entry);
    return [...(await entry.listing).values()].flatMap(({ item }) => item ?? []);
  };
}
