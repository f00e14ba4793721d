// The floor: grammY, one model call and one reply. It stores nothing.
import { Bot } from 'grammy';
import { askModel } from './model.js';

const { token, apiRoot } = JSON.parse(process.env.ADAPTERS).telegram;
const bot = new Bot(token, { client: { apiRoot } });
bot.api.config.use((call, method, payload, signal) =>
  method === 'deleteWebhook' ? { ok: true, result: true } : call(method, payload, signal),
);
// Not awaited, so that chats do not wait for each other.
bot.on('message:text', (context) => void askModel(context.message.text).then((text) => context.reply(text)));
await bot.start();
