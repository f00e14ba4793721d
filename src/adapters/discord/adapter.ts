import type { DiscordConfig } from '../../config/config.ts';
import type { Adapter } from '../adapter.ts';
import { download } from '../files.ts';
import { createIntake } from '../intake.ts';
import { keepConnected } from '../reconnect.ts';
import { gatewayConnection } from './connection.ts';
import { createOutbound } from './outbound.ts';
import { platform } from './translate.ts';

export function createDiscordAdapter(config: DiscordConfig): Adapter {
  return {
    platform,
    ...createOutbound(config),
    download: (url, signal) => download(String(url), signal),
    run(host, signal) {
      const intake = createIntake(host, signal);
      return keepConnected(host, signal, gatewayConnection({ config, host, intake, stop: signal }));
    },
  };
}
