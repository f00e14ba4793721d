// Leaves work of every kind under way, and saves what is stored. scripts/record-release.js runs it in a release's own
// source tree, so the imports are that release's.
import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { create as createTar } from 'tar';
import { onTestFinished, test } from 'vitest';
import { call, openWorld, puppet, until } from '../../kit/index.ts';
import { Refusal } from '../../standins/telegram-rules.ts';
import { makeRepository } from '../../subtask/repository.ts';
import { groupsOf, recordedAt, recordedConfig, recordedDataDir } from './scene.js';

// The kit has moved since 0.1.0.
const backupKit = existsSync('test/backup/kit.ts') ? '../../backup/kit.ts' : '../../cli/backup/kit.ts';
const { backup } = await import(backupKit);

const script = `export const meta = { name: 'survey', description: 'Asks twice' };
return [await agent('Count the oaks'), await agent('SLOW: count the elms')].join(' + ');`;

test.each(['sqlite', 'postgres'])('record on %s', { timeout: 200_000 }, async (database) => {
  mkdirSync(recordedDataDir);
  onTestFinished(() => rmSync(recordedDataDir, { recursive: true }));
  const world = await openWorld({ database, config: { ...recordedConfig, dataDir: recordedDataDir } });
  const { owner, trusted, alice, bot, model, platform } = world;
  const groups = groupsOf(world);
  let openGate;
  const gate = () =>
    new Promise((resolve) => {
      openGate = resolve;
    });
  let hanging = 0;
  model.respond(async (request) => {
    if (request.system.startsWith('Summarise')) return 'They spoke of a heron.';
    if (request.fresh.includes('lorem')) return 'Noted';
    if (request.fresh.includes('GATED') && !request.fresh.includes('do create_subtask') && !request.results.length)
      await gate();
    const answer = puppet(request);
    const isAfterFirstStep = /Your name is "(mason|planter)"/.test(request.system) && request.results.length > 0;
    const isSlow = request.fresh.includes('SLOW') && !answer.calls;
    if (!isSlow && !isAfterFirstStep) return answer;
    hanging++;
    return { hang: true };
  });
  const hangs = async (act) => {
    const before = hanging;
    await act();
    await until(
      () => hanging > before,
      () => `a request to hang, after: ${model.requests.at(-1).fresh}`,
    );
  };
  const approved = async (group, tool, input) => {
    await owner.in(group).says(`@bot ${call(tool, input)}`);
    await owner.dm.card(new RegExp(`${group.room.title}.*${tool}|${tool}.*${group.room.title}`, 's')).approve();
    await group.sees(`${tool} gave`);
  };
  await bot.advance(recordedAt - Date.now());
  for (const group of Object.values(groups)) await owner.in(group).asks('/allow');

  await owner.in(groups.history).asks('/session.set contextTokens 8000');
  await alice.in(groups.history).asks('The boat is moored at Tarbert');
  await alice.in(groups.history).asks('@bot A heron stood on the weir');
  for (let turn = 0; turn < 10; turn++) await alice.in(groups.history).asks(`@bot ${'lorem ipsum '.repeat(250)}`);
  await owner.in(groups.history).asks('/session.reset contextTokens');
  await alice.in(groups.history).asks(`@bot ${call('remember', { text: 'The spare key is under the fern' })}`);
  await owner.dm.asks(call('remember', { text: 'Olivia drinks rooibos' }));

  await alice.in(groups.reminder).asks(`@bot ${call('remind', { at: 'in 10m', text: 'Water the fern' })}`);
  await approved(groups.cron, 'cron_create', { cron: '15 * * * *', timezone: 'UTC', prompt: 'Read the barometer' });
  await owner.in(groups.loop).asks('/loop 10m Check the kiln');
  await owner
    .in(groups.question)
    .asks(`@bot ${call('ask_user', { question: 'Which tea?', options: ['Sencha', 'Assam'] })}`);
  await owner.in(groups.clear).asks('@bot The password is swordfish');
  await owner.in(groups.clear).asks('/clear');
  await owner
    .in(groups.ownerCard)
    .asks(`@bot ${call('create_subtask', { name: 'gardener', task: 'Count the ferns' })}`);

  await owner.in(groups.memberCard).asks(`@bot ${call('write_file', { path: 'list.txt', content: 'Oats and figs' })}`);
  // Alice's message joins Tara's turn.
  await trusted.in(groups.memberCard).says(`@bot GATED ${call('recall', { query: 'list' })}`);
  await until(() => openGate, 'the turn to begin');
  await alice.in(groups.memberCard).says(`@bot ${call('read_file', { path: 'list.txt' })}`);
  openGate();
  await trusted.in(groups.memberCard).card('read_file').find();

  await approved(groups.muted, 'create_subtask', { name: 'courier', task: 'GATED: fetch the parcel' });
  await owner.in(groups.muted).says('/mute');
  await bot.delivered();
  openGate();
  await bot.settle();

  const repository = makeRepository(join(recordedDataDir, 'workspaces', await idOf(bot, groups.worktree)));
  rmSync(join(repository, '.git/hooks'), { recursive: true, force: true });
  const draft = call('write_file', { path: 'draft.txt', content: 'A draft' });
  await hangs(() => approved(groups.worktree, 'create_subtask', { name: 'mason', task: draft, isolation: 'worktree' }));
  await hangs(() => approved(groups.subtask, 'create_subtask', { name: 'walker', task: 'SLOW: walk the wall' }));
  await owner.in(groups.fork).says('@bot The gate code is 4711');
  await groups.fork.sees('4711');
  await hangs(() =>
    approved(groups.fork, 'create_subtask', { name: 'twin', task: 'SLOW: try the gate', agent: 'fork' }),
  );
  await hangs(async () => {
    const task = call('create_subtask', { name: 'seedling', task: 'Sprout' });
    await owner.in(groups.grant).says(`@bot ${call('create_subtask', { name: 'planter', task })}`);
    await owner.dm.card('planter').approve();
    await groups.grant.sees('create_subtask gave');
    await owner.dm.card(/^(?!.*do create_subtask).*Sprout/s).press('Allow for this task');
  });
  await hangs(() => approved(groups.workflow, 'run_workflow', { script }));
  await approved(groups.job, 'bash', { command: 'echo kindling; sleep 600', background: true });
  await owner.in(groups.toolCall).says(`@bot ${call('bash', { command: 'touch begun; sleep 100' })}`);
  await owner.dm.card('touch begun').approve();
  const begun = join(recordedDataDir, 'workspaces', await idOf(bot, groups.toolCall), 'begun');
  await until(() => existsSync(begun), 'the command to begin');

  await hangs(() => alice.in(groups.modelCall).says('@bot SLOW: name a river'));
  await hangs(() => owner.in(groups.attachment).says('@bot SLOW: wait for my files'));
  const files = [
    { kind: 'document', name: 'tides.txt', mediaType: 'text/plain', content: Buffer.from('High water at noon') },
    { kind: 'image', name: 'dot.png', mediaType: 'image/png', content: Buffer.from(dot, 'base64') },
  ];
  for (const file of files) await owner.in(groups.attachment).says(`@bot See ${file.name}`, { files: [file] });

  await bot.delivered();
  platform.methods.sendMessage = () => {
    throw new Refusal(429, 'Too Many Requests: retry after 30', { parameters: { retry_after: 30 } });
  };
  for (const word of ['first', 'second']) {
    await alice.in(groups.unsent).says(`@bot The ${word} letter`);
    await until(async () => JSON.stringify(await bot.rows('SELECT * FROM outbox')).includes(word), 'a reply');
  }

  const target = join(process.env.ERRAND_RECORD_TO, database);
  const chats = Object.entries({
    question: groups.question,
    clear: groups.clear,
    memberCard: groups.memberCard,
    ownerCard: owner.dm,
  });
  const cards = chats.map(([name, chat]) => {
    const { id, buttons } = chat.messages.findLast((message) => message.buttons.length > 0);
    return [name, { id, buttons }];
  });
  writeFileSync(`${target}-cards.json`, JSON.stringify(Object.fromEntries(cards)));
  await backup(world, `${target}-backup.tar.gz`, { replace: true });
  await bot.crash();
  if (world.databaseUrl) {
    const dump = execFileSync('pg_dump', ['--inserts', '--no-owner', world.databaseUrl], { encoding: 'utf8' });
    // Lines that begin with a backslash are meant for psql.
    writeFileSync(join(recordedDataDir, 'postgres.sql'), dump.replace(/^\\(un)?restrict .*$/gm, ''));
  }
  await createTar({ file: `${target}-folder.tar.gz`, cwd: recordedDataDir, gzip: true, portable: true }, ['.']);
  platform.violations.length = 0;
});

const dot = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';

async function idOf(bot, { room }) {
  return (await bot.rows(`SELECT id FROM sessions WHERE chat_key = 'telegram:group:${room.id}'`))[0].id;
}
