// The floor: Koishi with its OneBot plugin, one model call and one reply. It stores nothing.
import { createRequire } from 'node:module';
import { askModel } from './model.js';

// Koishi's ESM entry crashes on import.
const require = createRequire(import.meta.url);
const { Context, h } = require('koishi');

const context = new Context();
context.plugin(require('@koishijs/plugin-http').default);
context.plugin(
  require('koishi-plugin-adapter-onebot').default,
  JSON.parse(process.env.ADAPTERS).koishi.plugins['adapter-onebot'],
);
context.on('message', async ({ bot, userId, content }) => {
  await bot.sendPrivateMessage(userId, h.text(await askModel(content)));
});
await context.start();
