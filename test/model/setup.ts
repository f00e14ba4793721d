import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { demoProvider } from '../../src/features/demo/provider.ts';
import type { AssistantMessage, Message, ModelRequest, ProviderConfig } from '../../src/model/model.ts';
import { createModels, type ModelsOptions } from '../../src/model/models.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { type Answer, type Handler, startModel } from '../standins/model.ts';

export const weather = {
  name: 'get_weather',
  description: 'Gives the weather in a city.',
  parameters: { type: 'object', properties: { city: { type: 'string' } }, required: ['city'] },
};

export const user = (text: string): Message => ({ role: 'user', text });
export const resultsOf = ({ calls }: AssistantMessage, text = 'sunny'): Message[] =>
  calls.map(({ id, name }) => ({ role: 'tool', callId: id, name, text }));

export function connect(config: ProviderConfig, model: string, options: Partial<ModelsOptions> = {}) {
  const logged: string[] = [];
  const write = (...line: unknown[]) => void logged.push(JSON.stringify(line));
  const log = { debug: write, info: write, warn: write, error: write };
  const models = createModels({
    providers: { local: config },
    demo: demoProvider,
    log,
    retryDelaysMs: [1, 1],
    ...options,
  });
  const ask = (request: Partial<ModelRequest> = {}) =>
    models.generate({
      model,
      system: 'Be brief.',
      messages: [user('Hello')],
      tools: [weather],
      signal: new AbortController().signal,
      ...request,
    });
  return { models, ask, logged };
}

export async function withStandIn(handler?: Handler, options?: Partial<ModelsOptions>) {
  const server = await startModel();
  onTestFinished(() => server.close());
  if (handler) server.respond(handler);
  const config = { type: 'openai-compatible', baseUrl: server.baseUrl, apiKey: server.apiKey } as const;
  return { server, config, ...connect(config, 'local/test', options) };
}

/** Gives each answer once, then "ok". */
export const inTurn =
  (...answers: Answer[]): Handler =>
  () =>
    answers.shift() ?? 'ok';

export const refusal = (status: number, message: string): Answer => ({ status, body: { error: { message } } });

export function mediaFile(mediaType: string, content = 'bytes') {
  const folder = scratchFolder();
  writeFileSync(join(folder, 'file'), content);
  return { path: join(folder, 'file'), mediaType };
}
