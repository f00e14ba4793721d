// The protocol's reference servers, and one of our own that misbehaves on request.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { until, type World } from '../../kit/index.ts';

const reference = (name: string) =>
  join(import.meta.dirname, `../../../node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);

const node = (...args: string[]) => ({ command: process.execPath, args });

export const everything = node(reference('everything'), 'stdio');
export const filesystem = (folder: string) => node(reference('filesystem'), folder);
export const newest = node(join(import.meta.dirname, 'newest-server.js'));
export const moody = node(join(import.meta.dirname, 'moody-server.js'));

/** The server has no option for its address, nor does it tell the port that it was given. */
const onLoopback = `
  import { Server } from 'node:net';
  const { listen } = Server.prototype;
  Server.prototype.listen = function (port) {
    return listen.call(this, Number(port), '127.0.0.1', () => process.send(this.address().port));
  };`;

export async function everythingOverHttp(wantedPort = 0, sse = false) {
  const preload = `data:text/javascript,${encodeURIComponent(onLoopback)}`;
  const child = spawn(
    process.execPath,
    ['--import', preload, reference('everything'), sse ? 'sse' : 'streamableHttp'],
    {
      env: { PORT: `${wantedPort}` },
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    },
  );
  const kill = async () => void (child.kill('SIGKILL') && (await once(child, 'exit')));
  onTestFinished(kill);
  const [port] = await once(child, 'message');
  return { port, url: `http://127.0.0.1:${port}/${sse ? 'sse' : 'mcp'}`, kill };
}

export async function toolListed({ bot }: World, name: string): Promise<void> {
  const isListed = () => bot.core.features.some(({ tools }) => tools?.some((tool) => tool.name === name));
  await until(isListed, () => `${name} to be listed. The log:\n${bot.logs.join('\n')}`);
}
