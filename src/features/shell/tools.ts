import * as z from 'zod';
import { needsInput } from '../../authority/grants/needs.ts';
import type { Core } from '../../core.ts';
import { unknownOrigin } from '../../session/origin.ts';
import { abandon } from '../../session/step.ts';
import { type CallScope, type Intent, type Outcome, type Tool, timedOut, tool } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { UserError } from '../../util/errors.ts';
import { unshareOutput } from '../output/outputs.ts';
import { stopJob } from './ends.ts';
import type { Confinement, Launcher, Source } from './launcher.ts';
import { outputSpent, tailOf } from './output.ts';
import { shellPrompts } from './prompts.ts';
import { type Job, type JobEnd, jobById } from './records.ts';
import { network } from './settings.ts';

const resultChars = 10_000;

const command = z
  .string()
  .refine((text) => text.trim() !== '', 'The command is empty.')
  .refine(
    (text) => Buffer.byteLength(text) < 100_000 && !text.includes('\0'),
    'A command must be under 100 KB and have no NUL character. Put a long script in a file.',
  );
const timeout_seconds = z.coerce.number().min(0).optional();

const commandGrant = (launcher: Launcher): Tool['grant'] => ({
  name: 'bash',
  pattern: 'command',
  words: { en: 'run commands', zh: '运行命令' },
  subsumes: ['read_file', 'write_file'],
  isOfferedAhead: async () => !(await launcher.caution()),
});

const needs = needsInput.describe('Such as network(pypi.org)');

const bashInput = z.object({ command, needs, timeout_seconds, background: z.boolean().optional() });
const monitorInput = z
  .object({ command: command.optional(), url: z.string().optional(), needs, timeout_seconds })
  .refine((input) => !input.command !== !input.url, 'Give either command or url.');

const timeoutMs = (seconds: number | undefined, usual: number, most: number): number =>
  Math.min(seconds || usual, most) * 1000;

const handle = ({ id, path }: Job): { id: string; output: string } => ({ id, output: path });

const discardOutput = ({ sessionId, path }: Job): Change[] => [unshareOutput(sessionId, path), outputSpent(path)];

async function intentOf(launcher: Launcher, scope: CallScope, source: Source, hosts?: string[]): Promise<Intent> {
  const needs = await launcher.needsOf(scope, source, hosts);
  if ('url' in source) return { target: { type: 'name', value: source.url.href }, sendsTo: [source.url], needs };
  return { target: { type: 'command', value: source.command }, needs };
}

export function bashTool({ store, mask }: Core, launcher: Launcher): Tool {
  async function finished(job: Job, end: JobEnd): Promise<Outcome> {
    const { ok, origin = unknownOrigin } = end;
    const { text, whole } = await tailOf(job.path, resultChars, mask);
    const summary = !ok && launcher.expectsSandbox ? shellPrompts.withSandboxHint(end.summary, text) : end.summary;
    if (!whole) return { result: shellPrompts.cut(summary, text, job.path), isError: !ok, origin };
    return { result: shellPrompts.whole(summary, text), isError: !ok, origin, effects: discardOutput(job) };
  }

  return tool<z.infer<typeof bashInput> & Confinement>({
    name: 'bash',
    description: ({ settings }) => shellPrompts.description(launcher.expectsSandbox, settings.get(network)),
    input: bashInput,
    risk: 'dangerous',
    grant: commandGrant(launcher),
    intent: (input, scope) => intentOf(launcher, scope, input, input.needs),
    // It acts only through its effects: the command starts once they are committed.
    repeatable: true,
    pin: (input) => launcher.pin(input),
    caution: () => launcher.caution(),
    check: (_input, scope) => launcher.checkRoom(scope),
    async run(input, scope) {
      const { job, effects } = await launcher.accept(scope, 'bash', input);
      if (input.background) return { result: handle(job), effects };
      const deadline = job.startedAt + timeoutMs(input.timeout_seconds, 120, 600);
      return { park: job, deadline, blocking: true, effects };
    },
    async resume(_input, { call }, payload) {
      const job = call.data as Job;
      if (payload !== timedOut) {
        const end = payload as JobEnd;
        // An outcome would open a turn, and whoever stopped it needs none.
        return end.stopped && call.detached ? { park: job, effects: abandon([call]) } : finished(job, end);
      }
      // It ended just as its time did, and that result is next in the inbox.
      if (!(await jobById(store, job.id))) return { park: job, blocking: true };
      return {
        result: { ...handle(job), note: 'Still running, so it is now a background job. A notice will bring its end.' },
      };
    },
    cancel: (_input, { call }) => [...stopJob(call.data as Job), ...discardOutput(call.data as Job)],
  });
}

function sourceOf({ command = '', url: address, sandboxed }: z.infer<typeof monitorInput> & Confinement): Source {
  if (!address) return { command, sandboxed };
  const url = URL.parse(address.trim());
  if (url?.protocol !== 'ws:' && url?.protocol !== 'wss:')
    throw new UserError('url must be a WebSocket address, such as wss://example.com/feed.');
  return { url };
}

export function monitorTool(launcher: Launcher): Tool {
  return tool<z.infer<typeof monitorInput> & Confinement>({
    name: 'monitor',
    description:
      'Start a job that sends you each line of a bash command, or of a WebSocket url, as a notice. Give one of the two. It ends after timeout_seconds (300, max 1800), or if it floods: print only lines worth acting on, unbuffered (grep --line-buffered).',
    group: { name: 'monitor', summary: 'watch a script or WebSocket, line by line' },
    input: monitorInput,
    risk: 'dangerous',
    grant: commandGrant(launcher),
    intent: (input, scope) => intentOf(launcher, scope, sourceOf(input), input.needs),
    repeatable: true,
    pin: (input) => (input.url ? input : launcher.pin(input)),
    caution: ({ url }) => (url ? undefined : launcher.caution()),
    async check(input, scope) {
      const source = sourceOf(input);
      if ('url' in source) (await import('./network.ts')).guardFor(scope, source.url);
      await launcher.checkRoom(scope);
    },
    async run(input, scope) {
      const lifeMs = timeoutMs(input.timeout_seconds, 300, 1800);
      const { job, effects } = await launcher.accept(scope, 'monitor', sourceOf(input), lifeMs);
      return { result: handle(job), effects };
    },
  });
}
