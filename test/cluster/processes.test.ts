import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { call, noCards, puppet, until } from '../kit/index.ts';
import { lacksPostgres, postgresSuite } from '../kit/postgres.ts';
import { dmOf, type Machine, owner } from './fleet.ts';
import { openFleet } from './setup.ts';

const dm = dmOf(owner);
const alice = { id: '1004', name: 'Alice' };
const isSubtask = ({ tools }: { tools: string[] }) => tools.includes('report_to_parent');

describe.skipIf(lacksPostgres)(postgresSuite, { timeout: 120_000 }, () => {
  test('a subtask waits for its queue, and cards and stops cross between processes', async () => {
    const asked: { machine: Machine; subtask: boolean; fresh: string }[] = [];
    const fleet = await openFleet({
      settings: { 'subtask.queue': 'gpu' },
      config: { authority: { restrictedPolicy: { allow: ['tool:create_subtask'] } }, shell: { sandbox: 'off' } },
      model(request, machine) {
        asked.push({ machine, subtask: isSubtask(request), fresh: request.fresh });
        return isSubtask(request) && request.results.length > 0 ? { hang: true } : puppet(request);
      },
    });
    const front = await fleet.run('start');
    await front.logs('Nobody serves the queue "gpu"');
    await fleet.asks(owner, call('create_subtask', { task: call('bash', { command: 'expr 6000 + 42' }) }), 'gave');

    const worker = await fleet.run('worker --queue gpu');
    const card = await fleet.sees(dm, 'Subtask: ');
    await fleet.platform.press(owner, dm, card.id, card.buttons[0]?.data ?? '');
    await until(() => asked.some(({ subtask, fresh }) => subtask && fresh.includes('6042')), 'the approved command');
    fleet.platform.say(owner, dm, '/stop all');
    await until(
      async () =>
        (await fleet.rows("SELECT 1 FROM subtasks JOIN errand_work USING (id) WHERE status = 'stopped'")).length,
      'the stop',
    );

    expect(asked.filter(({ machine, subtask }) => machine !== (subtask ? worker : front))).toEqual([]);
    expect(worker.log).not.toContain('telegram');
    expect(await worker.end('SIGTERM')).toBe(0);
  });

  test('a claim and a global setting hold in every process, and no config file changes', async () => {
    const fleet = await openFleet({ config: { owners: [] }, model: ({ model }) => `I am ${model}` });
    const first = await fleet.run('start');
    await first.logs('/claim');
    const second = await fleet.run('start');
    const config = readFileSync(first.configFile, 'utf8');
    await fleet.asks(owner, /\/claim \w+/.exec(first.log)?.[0] ?? '', 'owner');
    await fleet.asks(owner, '/session.set --at global model local/bigger', 'model is now');
    await fleet.settle();

    expect(await first.end('SIGTERM')).toBe(0);
    await fleet.asks(owner, 'which model?', 'I am bigger');
    await fleet.asks(owner, '/session.reset --at global model', 'inherited again');
    await fleet.asks(owner, 'and now?', 'I am test');
    expect(second.log).not.toContain('/claim');
    expect(readFileSync(first.configFile, 'utf8')).toBe(config);
  });

  test("a frozen process's session and platform move on, and it writes nothing when it wakes", async () => {
    let frozen: Machine | undefined;
    const fleet = await openFleet({
      async model(request, machine) {
        if (frozen) return request.fresh.includes('again') ? 'Once more' : 'From the other';
        frozen = machine;
        await until(() => fleet.machines.length > 1, 'a second process');
        await fleet.machines[1]?.logs('Errand is running');
        machine.signal('SIGSTOP');
        return 'From the frozen one';
      },
    });
    const first = await fleet.run('start');
    fleet.platform.say(owner, dm, 'hello');
    await until(() => frozen, 'the first model call');
    const second = await fleet.run('start');
    await fleet.sees(dm, 'From the other');

    first.signal('SIGCONT');
    await first.logs('has let go of telegram');
    await second.end('SIGTERM');
    await fleet.asks(owner, 'again', 'Once more');
    expect(fleet.texts(dm)).toEqual(['From the other', 'Once more']);
    expect(await fleet.rows("SELECT 1 FROM journal WHERE events LIKE '%frozen one%'")).toEqual([]);
  });

  test("a worker's reply shows as a preview, through the process that holds the platform", async () => {
    const askedBy: Machine[] = [];
    const fleet = await openFleet({
      config: { slots: { chats: 1 } },
      model(_request, machine) {
        return askedBy.push(machine) === 1 ? { hang: true } : { text: 'Half a thought', hang: true };
      },
    });
    const front = await fleet.run('start');
    fleet.platform.say(alice, dmOf(alice), 'this takes its one slot');
    await until(() => askedBy.length === 1, 'the first model call');
    const worker = await fleet.run('worker');
    fleet.platform.say(owner, dm, 'hello');
    await until(() => fleet.platform.drafts(dm).includes('Half a thought'), 'the preview');
    expect(askedBy).toEqual([front, worker]);
  });

  test('a session with a live job stays in its process, and takes no slot there', async () => {
    const askedBy: Machine[] = [];
    const fleet = await openFleet({
      config: { ...noCards, shell: { sandbox: 'off' }, slots: { chats: 1 } },
      model(request, machine) {
        askedBy.push(machine);
        return puppet(request);
      },
    });
    const first = await fleet.run('start');
    const command = `until [ -e ${join(fleet.dir, 'go')} ]; do sleep 0.05; done`;
    await fleet.asks(owner, call('bash', { command, background: true }), 'bash gave');
    await fleet.asks(alice, 'my turn', 'You said: my turn');

    await fleet.run('worker');
    for (let turn = 0; turn < 12; turn++) await fleet.asks(owner, `turn ${turn}.`, `You said: turn ${turn}.`);
    expect(new Set(askedBy)).toEqual(new Set([first]));

    writeFileSync(join(fleet.dir, 'go'), '');
    await fleet.sees(dm, 'Heard: <notice type="job"');
    await until(async () => (await fleet.rows('SELECT 1 FROM bullmq.job')).length === 0, 'its lock to be let go');
  });
});
