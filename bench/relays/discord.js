// The floor: discord.js, one model call and one reply. It stores nothing, and caches no message.
import { Client, Events, GatewayIntentBits, Options, Partials } from 'discord.js';
import { askModel } from './model.js';

const { token, apiRoot } = JSON.parse(process.env.ADAPTERS).discord;
const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;
const client = new Client({
  intents: [Guilds, GuildMessages, DirectMessages, MessageContent],
  partials: [Partials.Channel],
  makeCache: Options.cacheWithLimits({ MessageManager: 0 }),
  rest: { api: apiRoot },
});
client.on(Events.MessageCreate, async ({ author, channel, content }) => {
  if (!author.bot) await channel.send(await askModel(content));
});
await client.login(token);
