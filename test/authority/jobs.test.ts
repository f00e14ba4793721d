// What everyday jobs cost the owner on default settings. `npm run bench -- jobs` prints the counts of these tests.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { lacksSandbox } from '../features/shell/kit.ts';
import { startSite } from '../features/web/site.ts';
import { openWorld, until } from '../kit/index.ts';
import { textOf } from '../standins/model.ts';
import { everydayJobs, type Job, type Step } from './jobs.ts';

const makeProject = `mkdir -p desk/src package && echo '{"name":"tiny"}' > package/package.json && tar czf tiny.tgz package
  cd desk && for name in a b c; do echo colour > src/$name.txt; done
  echo 'grep -q color src/a.txt && echo passed' > test.sh
  git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm 'First commit'`;

async function openJob(name: string, place: 'DM' | 'group') {
  const site = await startSite(({ url }, response) => {
    const hits = { results: [{ title: 'Found', url: `${site.url}/found`, content: 'A page.' }] };
    if (url.startsWith('/search')) return response.end(JSON.stringify(hits));
    response.writeHead(200, { 'content-type': 'text/plain' });
    response.end(url === '/found' ? `More at ${site.url}/linked` : 'The end');
  });
  // A sandbox keeps 127.0.0.1 for itself.
  const registry = createServer((_, response) => response.end(readFileSync(join(world.dir, 'tiny.tgz'))));
  await once(registry.listen(0, '127.0.0.2'), 'listening');
  onTestFinished(() => void registry.close().closeAllConnections());
  const job = everydayJobs(site.url, `127.0.0.2:${registry.address().port}`)[name];

  /** The steps that are left, for the chat and for each task. */
  let left: Record<string, Step[]> = {};
  const results: string[] = [];
  const world = await openWorld({
    config: { search: { type: 'searxng', baseUrl: site.url } },
    settings: {
      workspace: 'desk',
      'web.privateHosts': site.host,
      'shell.privateAddresses': true,
      'subtask.gatherMs': 0,
    },
    model({ tools, messages, results: given }) {
      if (tools.length === 0) return 'At work';
      results.push(...given.map(({ text }) => text));
      const orders = messages.filter(({ role }) => role === 'user').map(textOf);
      const task = Object.keys(left).find((key) => orders.some((text) => text.includes(key) && key !== 'chat'));
      const step = left[tools.includes('report_to_parent') ? task : 'chat']?.shift();
      if (!step) return 'Done';
      const id = results.findLast((text) => text.includes('"id"'))?.match(/"id": ?"(\w+)"/)[1];
      return { calls: [typeof step === 'function' ? step(id) : step].flat() };
    },
  });
  const { bot, owner, group, model } = world;
  mkdirSync(join(world.dir, 'desk'), { recursive: true });
  execFileSync('sh', ['-c', makeProject], { cwd: world.dir });
  const seat = place === 'DM' ? owner.dm : owner.in(group);
  let cards = 0;
  let callsMade = 0;

  /** Answers each card with the first of these choices that it offers, until the steps are all taken. */
  async function finish(choices: string[]): Promise<void> {
    await until(
      async () => {
        await bot.settle();
        const [card] = await bot.core.cards.newest(1);
        if (card) {
          cards++;
          const choice = choices.find((wanted) => card.choices.some(({ id }) => id === wanted));
          const { changes } = await bot.core.cards.answer(card.id, { id: owner.id, name: 'Olivia' }, { choice });
          await bot.core.store.commit(changes);
          return false;
        }
        // A command runs outside any step, so the bot settles while it does.
        return Object.values(left).flat().length === 0 && results.length >= callsMade;
      },
      () => `${seat.explain('the job to end')}\nThe results:\n${results.join('\n')}`,
    );
    await bot.settle();
  }

  const plan = (steps: Step[], tasks = {}) => {
    left = Object.fromEntries(Object.entries({ chat: steps, ...tasks }).map(([key, each]) => [key, [...each]]));
    callsMade += Object.values(left)
      .flat(2)
      .filter(({ name }) => name !== 'report_to_parent').length;
  };

  /** Gives the number of cards that it took. */
  async function ask({ says, steps, tasks, attaches, firings }: Partial<Job>, choices: string[]): Promise<number> {
    const before = cards;
    if (place === 'group') for (const member of [world.alice, world.bob]) await member.in(group).says('nice weather');
    plan(steps, tasks);
    const file = attaches && {
      kind: 'document',
      name: 'a.txt',
      mediaType: 'text/plain',
      content: Buffer.from(attaches),
    };
    await seat.says(`@bot ${says}`, { files: file ? [file] : undefined });
    await finish(choices);
    for (let firing = 0; firing < (firings?.times ?? 0); firing++) {
      plan(firings.steps);
      bot.clock.jump(firings.everyMs);
      await finish(choices);
    }
    return cards - before;
  }

  const costs = () => ({
    modelCalls: model.requests.length,
    messages: group.messages.length + owner.dm.messages.length,
    inputTokens: model.requests.reduce((sum, { bytes }) => sum + Math.ceil(bytes / 4), 0),
  });
  async function reset() {
    execFileSync('git', ['checkout', '-q', '.'], { cwd: join(world.dir, 'desk') });
    await seat.asks('/cron delete all');
  }
  return { job, ask, costs, reset, results, model };
}

describe.each(['DM', 'group'] as const)('in a %s', (place) => {
  for (const [name, { sandboxed, cards: limit }] of Object.entries(everydayJobs('', ''))) {
    const playable = test.skipIf(sandboxed && lacksSandbox);

    playable(name, async ({ task }) => {
      const { job, ask, costs, results, model } = await openJob(name, place);
      const forTheTask = ['shell', 'files', 'grant', 'approve'];
      const cards = await ask(job, forTheTask);
      const counts = { cards, limit, ...costs() };
      expect(results.join('\n')).toMatch(job.proof);
      expect(model.requests[0].raw).toContain(job.attaches ?? job.says);
      const followUp = job.followUp && (await ask(job.followUp, forTheTask));
      Object.assign(task.meta, { job: `${name}, in a ${place}`, ...counts, followUp });
      expect(cards).toBeLessThanOrEqual(limit);
      expect(followUp ?? 0).toBeLessThanOrEqual(1);
    });

    if (limit === 0) continue;
    playable(`${name}, again after Always allow`, async ({ task }) => {
      const { job, ask, reset, results } = await openJob(name, place);
      await ask({ ...job, firings: undefined }, ['always', 'approve']);
      await reset();
      const before = results.length;
      const again = await ask(job, ['approve']);
      Object.assign(task.meta, { job: `${name}, in a ${place}`, again });
      expect(results.slice(before).join('\n')).toMatch(job.proof);
      expect(again).toBe(0);
    });
  }
});
