import type { KoishiConfig } from '../../config/config.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import type { Adapter } from '../adapter.ts';
import { createIntake } from '../intake.ts';
import { keepConnected, type Trouble } from '../reconnect.ts';
import { connect } from './connection.ts';
import { type Bot, commonDialect, type FileRef } from './dialect.ts';
import { createOutbound } from './outbound.ts';
import { type BrokenPlugin, findPlatforms, type KoishiPlatform } from './platforms.ts';
import { logTo } from './plugins.ts';

/** A `UserError` here is a mistake in the config, which no further try will cure. */
function explain(error: unknown): Trouble {
  return { detail: messageOf(error), afterMs: error instanceof UserError ? Number.POSITIVE_INFINITY : undefined };
}

function adapterFor(platform: KoishiPlatform): Adapter {
  const { split, send, recall, useBot: sendWith } = createOutbound(platform.dialect);
  let online: Bot | undefined;
  function useBot(bot: Bot | undefined): void {
    online = bot;
    sendWith(bot);
  }
  return {
    platform: platform.name,
    split,
    send,
    async download(ref, signal) {
      if (!online) throw new Error(`Not connected to ${platform.name}.`);
      return platform.dialect.download(online, ref as FileRef, signal);
    },
    run(host, signal) {
      logTo(host.log);
      const intake = createIntake(host, signal);
      return keepConnected(host, signal, {
        hold: (up) => connect(platform, { host, intake, recall, useBot, up }, signal),
        explain,
      });
    },
  };
}

/** Shows as down, with the cure, and keeps its replies waiting. */
function placeholderFor({ name, problem }: BrokenPlugin): Adapter {
  const { split, send } = createOutbound(commonDialect);
  return {
    platform: name,
    split,
    send,
    run: (host, signal) => keepConnected(host, signal, { hold: () => Promise.reject(problem), explain }),
  };
}

export async function createKoishiAdapters(config: KoishiConfig, configDir: string): Promise<Adapter[]> {
  const { platforms, broken } = await findPlatforms(config, configDir);
  return [...platforms.map(adapterFor), ...broken.map(placeholderFor)];
}
