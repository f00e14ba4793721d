import type { AdapterConfigs, AdapterName } from '../config/adapters.ts';
import type { ConfigFile } from '../config/config.ts';
import { messageOf } from '../util/errors.ts';
import type { Log } from '../util/log.ts';
import type { Adapter } from './adapter.ts';
import { driver as discord } from './discord/driver.ts';
import type { Driver } from './driver.ts';
import { driver as koishi } from './koishi/driver.ts';
import { withLongRepliesAsFiles } from './long-replies.ts';
import { driver as telegram } from './telegram/driver.ts';

/** The code for each adapter that src/config/adapters.ts describes. A driver loads its libraries only when it is used. */
export const drivers: { [Name in AdapterName]: Driver<AdapterConfigs[Name]> } = { telegram, discord, koishi };

/** Makes the adapters of one section of the config. Gives none if the section is absent, or cannot be loaded. */
export async function loadAdapter<Name extends AdapterName>(
  name: Name,
  config: ConfigFile,
  log: Log,
): Promise<Adapter[]> {
  const section: AdapterConfigs[Name] | undefined = config.values.adapters[name];
  try {
    const adapters = section ? [await drivers[name].create(section, config.dir)].flat() : [];
    return adapters.map(withLongRepliesAsFiles);
  } catch (error) {
    log.error(`${name} cannot start. ${messageOf(error)}`);
    return [];
  }
}
