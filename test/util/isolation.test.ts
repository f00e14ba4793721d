// Everything here starts a process through execa.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { runProgram } from '../../src/util/isolation.ts';

const bash = (script: string, options?) => runProgram({ argv: ['bash', '--norc', '-c', script] }, options);

test("a program gets its input and none of Errand's variables", async () => {
  vi.stubEnv('ERRAND_OWN', 'secret');
  onTestFinished(() => void vi.unstubAllEnvs());
  expect(await bash('cat; echo "[$ERRAND_OWN]"', { input: 'tea' })).toBe('tea[]');
});

test('a failure names its cause', async () => {
  await expect(bash('echo broken >&2; exit 1', { mayAnswerNo: true })).rejects.toThrow('broken');
  await expect(bash('exit 1')).rejects.toThrow('bash ended with 1.');
  expect(await bash('exit 1', { mayAnswerNo: true })).toBe('');
  await expect(runProgram({ argv: ['errand-no-such-program'] })).rejects.toMatchObject({ code: 'ENOENT' });
  await expect(bash(`: ${'x'.repeat(4_000_000)}`)).rejects.toMatchObject({ code: 'E2BIG' });
});

test('an abort ends the program, even before it has started', async () => {
  await expect(bash('exec sleep 100', { signal: AbortSignal.abort(new Error('Enough')) })).rejects.toThrow('Enough');
});

test('processes, threads and requests each have one place where they start', () => {
  const source = join(import.meta.dirname, '../../src');
  const files = readdirSync(source, { recursive: true, encoding: 'utf8' }).filter((file) => file.endsWith('.ts'));
  const using = (pattern) => files.filter((file) => pattern.test(readFileSync(join(source, file), 'utf8')));
  expect(using(/'execa'|'node:child_process'|new Worker\(new URL|new Worker\(script/)).toEqual(['util/isolation.ts']);
  const requests = using(/(?<![.#\w])fetch\(|'node:https'|\brequest\b.*'node:http'/);
  expect(requests.filter((file) => !file.startsWith('console/web/'))).toEqual([
    'util/http.ts',
    'util/proxy-agents.ts',
    'util/tunnel.ts',
  ]);
});
