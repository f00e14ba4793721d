// Checks of the services that the config names. Setup runs the same checks before it saves an answer.

import { discordTexts } from '../../adapters/discord/texts.ts';
import type { ConfigFile, DiscordConfig, KoishiConfig, SearchConfig, TelegramConfig } from '../../config/config.ts';
import { demoProvider } from '../../features/demo/provider.ts';
import { ModelError } from '../../model/errors.ts';
import type { Models } from '../../model/model.ts';
import { createModels } from '../../model/models.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { silentLog } from '../offline.ts';
import { type Finding, failure, ok, warning } from './finding.ts';

/** A local server may have to load the model first. */
const modelTimeoutMs = 90_000;
/** Offered so that a model which cannot take tools shows it now. */
const idleTool = { name: 'wait', description: 'Does nothing.', parameters: { type: 'object', properties: {} } };

export async function tryModel(providers: Models['providers'], model: string, withTools = true): Promise<Finding[]> {
  const models = createModels({
    providers,
    demo: demoProvider,
    log: silentLog,
    retryDelaysMs: [],
    idleTimeoutMs: modelTimeoutMs,
  });
  try {
    await models.generate({
      model,
      system: 'This is a test of the connection.',
      messages: [{ role: 'user', text: 'Reply with the word OK.' }],
      tools: withTools ? [idleTool] : undefined,
      signal: new AbortController().signal,
    });
    return [ok(`${model} answers.`)];
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    // The cures are worded for a chat, which has /model and may not be told the server's own words.
    const cure = error.message.replaceAll(' with /model', '').replace(/, and Errand's log.*/, '.');
    const detail = typeof error.cause === 'string' ? `\nIn detail: ${oneLine(error.cause, 300)}` : '';
    throw new UserError(cure + detail);
  }
}

export async function tryTelegram(config: TelegramConfig): Promise<Finding[]> {
  const { username, advice } = await (await import('../../adapters/telegram/check.ts')).checkTelegram(config);
  const found = ok(`The bot is @${username}: https://t.me/${username}`);
  return advice ? [found, warning(advice.en)] : [found];
}

export async function tryDiscord(config: DiscordConfig): Promise<Finding[]> {
  const { name, inviteLink, contentIntent } = await (await import('../../adapters/discord/check.ts')).checkDiscord(
    config,
  );
  const found = ok(`The bot is ${oneLine(name)}. This link invites it to a server:\n${inviteLink}`);
  return contentIntent ? [found] : [found, warning(discordTexts.contentIntentOff.en)];
}

/** It does not connect: whatever arrived on that connection would be lost to the bot. */
export async function tryKoishi(config: KoishiConfig, configDir: string): Promise<Finding[]> {
  const { findPlatforms } = await import('../../adapters/koishi/platforms.ts');
  const { platforms, broken } = await findPlatforms(config, configDir);
  return [
    ...platforms.map(({ name }) =>
      ok(`The plugin for ${name} loads. Only a running bot can tell whether it connects.`),
    ),
    ...broken.map(({ problem }) => failure(problem.message)),
  ];
}

export async function trySearch(config: SearchConfig): Promise<Finding[]> {
  const { results } = await (await import('../../features/web/search.ts')).checkSearch(config);
  const name = config.type === 'brave' ? 'Brave' : 'SearXNG';
  return [results > 0 ? ok(`${name} answers.`) : warning(`${name} answers, but finds nothing. Check its engines.`)];
}

export async function tryMcpServer(config: ConfigFile, id: string): Promise<Finding[]> {
  const { tools } = await (await import('../../features/mcp/server.ts')).checkMcpServer(config, id);
  return [ok(`${id} offers ${tools.length} tool${tools.length === 1 ? '' : 's'}.`)];
}
