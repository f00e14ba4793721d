// Checks of the services that the config names. Setup runs the same checks before it saves an answer.

import { drivers } from '../adapters/load.ts';
import type { AdapterConfigs, AdapterName } from '../config/adapters.ts';
import type { ConfigFile, SearchConfig } from '../config/config.ts';
import { demoProvider } from '../features/demo/provider.ts';
import { ModelError } from '../model/errors.ts';
import type { Models } from '../model/model.ts';
import { createModels } from '../model/models.ts';
import { UserError } from '../util/errors.ts';
import { silentLog } from '../util/log.ts';
import { oneLine } from '../util/strings.ts';
import { type Finding, failure, ok, warning } from './finding.ts';

/** A local server may have to load the model first. */
const modelTimeoutMs = 90_000;
const roomyContext = 16_000;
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
    const { contextTokens } = models.factsOf(model);
    if (!contextTokens) return [ok(`${model} answers.`)];
    const found = ok(`${model} answers. Its context is ${contextTokens} tokens.`);
    const advice = `That leaves little room beside Errand's prompt and tools. Give it ${roomyContext} or more in its server.`;
    return withTools && contextTokens < roomyContext ? [found, warning(advice)] : [found];
  } catch (error) {
    if (!(error instanceof ModelError)) throw error;
    // The cures are worded for a chat, which has /model and may not be told the server's own words.
    const cure = error.message.replaceAll(' with /model', '').replace(/, and Errand's log.*/, '.');
    const detail = typeof error.cause === 'string' ? `\nIn detail: ${oneLine(error.cause, 300)}` : '';
    throw new UserError(cure + detail);
  }
}

export async function tryAdapter<Name extends AdapterName>(
  name: Name,
  section: AdapterConfigs[Name],
  configDir: string,
): Promise<Finding[]> {
  const { found, advice = [], problems = [] } = await drivers[name].check(section, configDir);
  return [...found.map(ok), ...advice.map(warning), ...problems.map(failure)];
}

export async function trySearch(config: SearchConfig): Promise<Finding[]> {
  const { results } = await (await import('../features/web/search.ts')).checkSearch(config);
  const name = config.type === 'brave' ? 'Brave' : 'SearXNG';
  return [results > 0 ? ok(`${name} answers.`) : warning(`${name} answers, but finds nothing. Check its engines.`)];
}

export async function tryMcpServer(config: ConfigFile, id: string): Promise<Finding[]> {
  const { tools } = await (await import('../features/mcp/server.ts')).checkMcpServer(config, id);
  return [ok(`${id} offers ${tools.length} tool${tools.length === 1 ? '' : 's'}.`)];
}
