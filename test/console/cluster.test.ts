import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import type { Line, OpenCard, Overview } from '../../src/console/shapes.ts';
import { dmOf, owner } from '../cluster/fleet.ts';
import { openFleet } from '../cluster/setup.ts';
import { call, until } from '../kit/index.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';
import { consoleOf } from './kit.ts';

describe.skipIf(lacksPostgres)(postgresSuite, { timeout: 120_000 }, () => {
  test('what the console takes away is taken from the database too', async () => {
    const fleet = await openFleet({
      config: { owners: [], console: { port: 0 } },
      settings: { 'approvals.escalate': 'everyone' },
    });
    const api = consoleOf({ dataDir: join(fleet.dir, 'data') });
    const first = await fleet.run('start');
    await first.logs('/claim');
    await fleet.asks(owner, /\/claim \w+/.exec(first.log)?.[0] ?? '', 'owner');
    const shown = async () => (await api.list('/setup/authority')).slice(0, 2).map(({ fields }) => fields[0].value);
    expect(await shown()).toEqual([expect.stringMatching(/^telegram:/), 'members']);

    await api.post('/setup/authority/save', { id: 'owners', values: { list: '' } });
    await api.post('/setup/authority/save', { id: 'delegation', values: { who: 'owner' } });
    expect(await shown()).toEqual(['', 'owner']);
  });

  test('a claim that the file displaced does not come back when the file names nobody again', async () => {
    const fleet = await openFleet({ config: { owners: [], console: { port: 0 } } });
    const api = consoleOf({ dataDir: join(fleet.dir, 'data') });
    const first = await fleet.run('start');
    await first.logs('/claim');
    await fleet.asks(owner, /\/claim \w+/.exec(first.log)?.[0] ?? '', 'owner');
    const config = JSON.parse(readFileSync(first.configFile, 'utf8'));
    const listed = async () => (await api.list('/setup/authority'))[0].fields[0].value;
    for (const owners of [['telegram:42'], []]) {
      writeFileSync(first.configFile, JSON.stringify({ ...config, owners }));
      await until(async () => (await listed()) === owners.join(), `the owners to be [${owners}]`, 15_000);
    }
  });

  test('a console shows and steers what other processes do', async () => {
    const fleet = await openFleet({ config: { console: { port: 0 } }, settings: { 'subtask.queue': 'gpu' } });
    const api = consoleOf({ dataDir: join(fleet.dir, 'data') });
    const first = await fleet.run('start');
    await first.logs('telegram is connected');
    const { token } = await api.address();
    const [second, worker] = await Promise.all([fleet.run('start'), fleet.run('worker --queue gpu')]);
    expect(second.log).toContain(`${(await api.address()).url}/?token=${token}`);
    expect(worker.log).not.toContain('console');
    expect((await api.get<Overview>('/overview')).platforms).toMatchObject([{ platform: 'telegram', state: 'up' }]);

    // Either process may run an MCP client's call, and the result comes back through the one that was asked.
    const mcp = await fetch(`${(await api.address()).url}/mcp`, {
      method: 'POST',
      headers: {
        authorization: `Bearer ${token}`,
        'content-type': 'application/json',
        accept: 'application/json, text/event-stream',
      },
      body: JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'tools/call', params: { name: 'check_subtask' } }),
    });
    expect(await mcp.json()).toMatchObject({
      result: { content: [{ text: expect.stringContaining('"subtasks":[]') }] },
    });

    // The console is the second's, Telegram is the first's, and only the worker runs subtasks.
    const heard = await api.listen();
    await fleet.asks(owner, call('create_subtask', { task: 'count sheep' }), 'approval is needed');
    // Sooner than the stream's own heartbeat.
    await until(() => heard.length > 1, 'an event for the card', 5000);
    const [card] = await api.list<OpenCard>('/cards');
    await api.post(`/cards/${card?.id}/answer`, { choice: 'approve' });
    await fleet.sees(dmOf(owner), 'You said: count sheep');

    // Both processes deliver to the console's windows.
    await api.say('chat', call('create_subtask', { task: 'count goats' }));
    await api.press('chat', await api.sees('chat', 'approval is needed'), 'Approve');
    await api.sees('chat', 'You said: count goats');
    await fleet.settle();
    const texts = (await api.list<Line>('/windows/chat')).map(({ text }) => text.text);
    expect(texts).toEqual([...new Set(texts)]);
    expect(texts.filter((text) => text.includes('Approved by Owner'))).toHaveLength(1);
    expect(fleet.log).not.toContain('ERROR');
  });
});
