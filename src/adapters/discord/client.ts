import { Client, GatewayIntentBits, Options, SimpleShardingStrategy } from 'discord.js';
import type { DiscordConfig } from '../../config/config.ts';
import { apiOf } from './check.ts';

interface ClientOptions {
  contentIntent: boolean;
  /** Called instead of a second identify, which the library would spend without counting. */
  onSessionLost(): void;
  /** Once it aborts, this client opens no further connection. */
  signal: AbortSignal;
}

const never = <T>(): Promise<T> => new Promise(() => {});

/** A client for one gateway session. It caches servers, channels and roles, and of people only the bot. */
export function createClient(config: DiscordConfig, { contentIntent, onSessionLost, signal }: ClientOptions): Client {
  const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
  const onlyBot = { maxSize: 0, keepOverLimit: ({ id }: { id: string }) => id === client.user?.id };
  let identifies = 0;
  const client: Client = new Client({
    intents: [Guilds, GuildMessages, DirectMessages, ...(contentIntent ? [MessageContent] : [])],
    rest: { api: apiOf(config) },
    makeCache: Options.cacheWithLimits({
      UserManager: { ...onlyBot, maxSize: 1 },
      GuildMemberManager: { ...onlyBot, maxSize: 1 },
      MessageManager: 0,
      GuildEmojiManager: 0,
      GuildStickerManager: 0,
      GuildScheduledEventManager: 0,
      PresenceManager: 0,
      ReactionManager: 0,
      StageInstanceManager: 0,
      ThreadMemberManager: 0,
      VoiceStateManager: 0,
    }),
    ws: {
      buildIdentifyThrottler: () => ({
        async waitForIdentify() {
          if (++identifies === 1) return;
          onSessionLost();
          await never();
        },
      }),
      buildStrategy(manager) {
        // A shard that is destroyed while it reconnects goes on reconnecting. Each try starts here, so this ends it.
        const { retrieveSessionInfo } = manager.options;
        manager.options.retrieveSessionInfo = (shard) => (signal.aborted ? never() : retrieveSessionInfo(shard));
        return new SimpleShardingStrategy(manager);
      },
    },
  });
  return client;
}
