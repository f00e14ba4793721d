import { mkdirSync, readFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { voice } from '../features/media/files.ts';
import { openWorld } from '../kit/index.ts';
import { freePort } from '../kit/ports.ts';
import { scratchFolder } from '../kit/scratch.ts';
import { startModel } from '../standins/model.ts';
import { cached, fromCondaForge, fromPyPI, run } from './install.ts';
import { converted, providerAt } from './models.ts';
import { startServer } from './server.ts';

test('a voice message is heard by Whisper, behind the server of whisper.cpp', { timeout: 1_800_000 }, async () => {
  const bin = await fromCondaForge('whisper.cpp', ['whisper.cpp', 'ffmpeg']);
  const env = { PATH: `${bin}${delimiter}${process.env.PATH}` };
  const recording = await cached('recording', async (dir) => {
    const python = join(await fromPyPI('piper', ['piper-tts', 'huggingface_hub']), 'python');
    mkdirSync(dir);
    const script = join(import.meta.dirname, 'speak.py');
    await run(python, [script, 'Please water the garden tomorrow morning.', join(dir, 'voice.ogg')], env);
  });
  const port = await freePort();
  const options = `--port ${port} --threads 1 --convert --inference-path /v1/audio/transcriptions`.split(' ');
  const args = ['--model', await converted('whisper', 'openai/whisper-tiny'), '--tmp-dir', scratchFolder(), ...options];
  onTestFinished((await startServer(join(bin, 'whisper-server'), args, `http://127.0.0.1:${port}/health`, env)).stop);

  const model = await startModel();
  onTestFinished(() => model.close());
  const local = { type: 'openai-compatible', baseUrl: model.baseUrl, apiKey: model.apiKey };
  const { owner } = await openWorld({
    config: { providers: { local, ears: providerAt(port) } },
    settings: { 'transcription.model': 'ears/whisper' },
  });
  await owner.dm.asks('', { files: [{ ...voice, content: readFileSync(join(recording, 'voice.ogg')) }] });
  expect(model.requests[0]?.fresh).toMatch(/water the garden tomorrow/i);
});
