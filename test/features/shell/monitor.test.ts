import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocketServer } from 'ws';
import { LineEvents } from '../../../src/features/shell/lines.ts';
import { isPublicAddress } from '../../../src/util/addresses.ts';
import { minuteMs } from '../../../src/util/time.ts';
import { call } from '../../kit/index.ts';
import { held, openShell, sleeper } from './kit.ts';

test("a script's lines arrive as they come, merged when close together", async () => {
  const { dm, release } = await openShell();
  await dm.says(call('monitor', { command: `printf 'one\\ntwo\\n'; ${held}; printf three` }));
  await dm.sees('<result>one\ntwo</result>');
  release();
  await dm.sees('<result>three</result>');
  await dm.sees('Exit code 0', { times: 1 });
});

test('a monitor is stopped by its time limit, and by a flood', async () => {
  const { dm, bot } = await openShell();
  const sleep = sleeper();
  await dm.says(call('monitor', { command: sleep.command }));
  await sleep.reaches(1);
  await bot.advance(5 * minuteMs);
  await dm.sees('its time was up', { times: 1 });
  expect(sleep.count()).toBe(0);
  await dm.says(call('monitor', { command: 'yes' }));
  await dm.sees('a flood', { times: 1 });
});

test("a WebSocket needs a granted host or the network, and a private one the owner's leave", async () => {
  const server = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => server.close());
  await once(server, 'listening');
  let connections = 0;
  server.on('connection', (socket) => {
    connections++;
    socket.send('deployed');
    socket.close(1000);
  });
  const { port } = server.address() as AddressInfo;
  const { dm } = await openShell();
  const watch = (host: string) => dm.asks(call('monitor', { url: `ws://${host}:${port}` }));

  expect(await dm.asks(call('monitor', {}))).toContain('either command or url');
  expect(await dm.asks(call('monitor', { url: 'feed' }))).toContain('WebSocket address');
  await dm.says(call('monitor', { url: `ws://localhost:${port}` }));
  await dm.card(`wants to connect to localhost:${port}`).deny();
  await dm.sees('the owner denied it');
  await dm.asks('/session.set shell.network on');
  expect(await watch('127.0.0.1')).toContain('private or local');
  await watch('localhost');
  await dm.sees('localhost is a private or local address');
  expect(connections).toBe(0);

  await dm.asks('/session.set shell.privateAddresses on');
  await watch('127.0.0.1');
  await dm.sees('<result>deployed</result>');
  await dm.sees('closed with code 1000', { times: 1 });
});

test('only public addresses pass the guard', () => {
  const closed = `127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 224.0.0.1 255.255.255.255
    198.18.0.1 :: ::1 fe80::1 fd00::1 fec0::1 ff02::1 ::ffff:10.0.0.1 ::7f00:1 64:ff9b::7f00:1 2002:7f00:1:: 0x7f.1 host`;
  expect(closed.split(/\s+/).filter(isPublicAddress)).toEqual([]);
  const open = ['8.8.8.8', '172.32.0.1', '2606:4700::1', '::ffff:8.8.8.8', '64:ff9b::808:808'];
  expect(open.filter(isPublicAddress)).toEqual(open);
});

function lineEvents() {
  const heard = { events: [] as string[], floods: 0 };
  const timers: (() => void)[] = [];
  const at = (_time: number, ring: () => void) => {
    timers.push(ring);
    return () => {};
  };
  const lines = new LineEvents(
    { now: () => 0, at },
    { event: (text) => heard.events.push(text), flood: () => heard.floods++ },
  );
  return { heard, lines, tick: () => timers.pop()?.() };
}

test('however the bytes are cut up, every line arrives whole and once', () => {
  const word = fc.string({ unit: fc.constantFrom('a', '汉', '😀'), minLength: 1 });
  fc.assert(
    fc.property(fc.array(word, { minLength: 1 }), fc.integer({ min: 1, max: 9 }), (words, size) => {
      const { heard, lines, tick } = lineEvents();
      const bytes = Buffer.from(words.join('\n'));
      for (let at = 0; at < bytes.length; at += size) {
        lines.write(bytes.subarray(at, at + size));
        if (at % 2) tick();
      }
      lines.close();
      expect(heard.events.join('\n')).toBe(words.join('\n'));
    }),
    { seed: 1 },
  );
});

test('too many small events are a flood too', () => {
  const { heard, lines, tick } = lineEvents();
  for (let count = 0; count < 150; count++) {
    lines.write(Buffer.from('x\n'));
    tick();
  }
  expect([heard.events.length, heard.floods]).toEqual([100, 1]);
});
