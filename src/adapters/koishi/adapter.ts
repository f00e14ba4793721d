// One adapter for each platform that a Koishi plugin brings.
import type { KoishiConfig } from '../../config/config.ts';
import { messageOf, UserError } from '../../util/errors.ts';
import type { Adapter } from '../adapter.ts';
import { type ConnectionFailure, keepConnected } from '../reconnect.ts';
import { createRetryQueue } from '../retry-queue.ts';
import { createCommonDialect } from './common.ts';
import { connect } from './connect.ts';
import { createOutbound } from './outbound.ts';
import { type BrokenPlugin, findPlatforms, type KoishiPlatform } from './platforms.ts';
import { logTo } from './plugins.ts';

/** A `UserError` here is a mistake in the config, which no further try will fix. */
function explain(error: unknown): ConnectionFailure {
  return { detail: messageOf(error), afterMs: error instanceof UserError ? Number.POSITIVE_INFINITY : undefined };
}

function adapterFor(platform: KoishiPlatform): Adapter {
  const { findSentText, useBot, ...calls } = createOutbound(platform.name, platform.dialect);
  return {
    platform: platform.name,
    ...calls,
    run(host, signal) {
      const stopLogging = logTo(host.log);
      const queue = createRetryQueue(host, signal);
      return keepConnected(host, signal, {
        connect: (up) => connect(platform, { host, queue, findSentText, useBot, up }, signal),
        explain,
      }).finally(stopLogging);
    },
  };
}

/** Stands in for a broken plugin. It reports the problem as its health, and replies wait in the outbox. */
function placeholderFor({ name, problem }: BrokenPlugin): Adapter {
  const { split, send } = createOutbound(name, createCommonDialect());
  return {
    platform: name,
    split,
    send,
    run: (host, signal) => keepConnected(host, signal, { connect: () => Promise.reject(problem), explain }),
  };
}

export async function createKoishiAdapters(config: KoishiConfig, configDir: string): Promise<Adapter[]> {
  const { platforms, broken } = await findPlatforms(config, configDir);
  return [...platforms.map(adapterFor), ...broken.map(placeholderFor)];
}
