// Small real models, in the files that llama.cpp, Ollama and whisper.cpp read.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { freePort } from '../kit/ports.ts';
import { cached, fromCondaForge, fromPyPI, run } from './install.ts';
import { startServer } from './server.ts';

export const chatModel = 'HuggingFaceTB/SmolLM2-135M-Instruct';

export async function converted(kind: 'llama' | 'whisper', repository: string): Promise<string> {
  const python = join(await fromPyPI('converter', ['gguf', 'huggingface_hub']), 'python');
  const name = kind === 'llama' ? 'model.gguf' : 'model.bin';
  const dir = await cached(repository.replace('/', '--'), (folder) => {
    mkdirSync(folder);
    return run('nice', [python, join(import.meta.dirname, 'convert.py'), kind, repository, join(folder, name)]);
  });
  return join(dir, name);
}

export const providerAt = (port: number) =>
  ({ type: 'openai-compatible', baseUrl: `http://127.0.0.1:${port}/v1` }) as const;

export async function startLlamaCpp(repository: string, contextTokens: number) {
  const program = join(await fromCondaForge('llama.cpp', ['llama.cpp=*=cpu*']), 'llama-server');
  const port = await freePort();
  const options = `--port ${port} --ctx-size ${contextTokens} --alias smol --threads 1 --parallel 1 --temp 0 --predict 40`;
  const args = ['--model', await converted('llama', repository), ...options.split(' ')];
  return { ...(await startServer(program, args, `http://127.0.0.1:${port}/health`)), config: providerAt(port) };
}
