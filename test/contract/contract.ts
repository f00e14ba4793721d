// The dialogues that every platform must pass, through its real client library and the whole bot.
import { expect, test } from 'vitest';
import { askAndApprove, changeTheModel, hearTheResult, vendorModel } from '../core/main-job.ts';
import { document, photo, voice } from '../features/media/files.ts';
import { call, openWorld, until } from '../kit/index.ts';
import { type PlatformKind, reconnected } from './platforms.ts';

export function contract({ platform, has }: PlatformKind): void {
  test('the main job, and a change of model that outlasts a restart', async () => {
    const world = await openWorld({ platform, model: vendorModel });
    await askAndApprove(world);
    await hearTheResult(world);
    await changeTheModel(world);
    await world.bot.restart();
    await reconnected(world);
    expect(await world.alice.in(world.group).asks('@bot which model?')).toBe('I am bigger');
  });

  test("an owner's card is answered after a crash, and its call runs once", async () => {
    const world = await openWorld({ platform, model: vendorModel });
    const { owner, group, bot } = world;
    await owner.in(group).asks('@bot compare these three in the background');
    await bot.crashAndRestart();
    await reconnected(world);
    await owner.dm.card('create_subtask').approve();
    await hearTheResult(world);
  });

  test('a participant card is answered in the group, by someone who could make the call', async () => {
    const { admin, alice, bob, group, model } = await openWorld({ platform });
    const joined = new AbortController();
    model.respond(async ({ messages, fresh, results }) => {
      if (results.some(({ name }) => name === 'write_file')) return 'It is written';
      if (messages.length > 1 && fresh.includes('me too')) {
        return { calls: [{ name: 'write_file', input: { path: 'a.txt', content: 'A' } }] };
      }
      await until(() => joined.signal.aborted, 'a second person');
      return { calls: [{ name: 'recall', input: {} }] };
    });
    await admin.in(group).says('@bot write it');
    await until(() => model.requests.length > 0, 'the turn to open');
    await alice.in(group).says('@bot me too');
    joined.abort();
    await bob.in(group).card('write_file').approve();
    await group.neverSees('It is written');
    await admin.in(group).card('write_file').approve();
    await group.sees('It is written', { times: 1 });
  });

  test('a photo, a document and a voice message reach the model one by one', async () => {
    const { owner, model } = await openWorld({ platform, settings: { 'transcription.model': 'local/ears' } });
    model.hear('call me later');
    for (const file of [photo, document('notes.txt', 'buy milk'), voice]) await owner.dm.asks('', { files: [file] });
    expect(model.requests[0]?.images).toEqual([`data:image/png;base64,${photo.content.toString('base64')}`]);
    expect(model.requests[1]?.fresh).toMatch(/name="notes.txt"[^>]*>buy milk</);
    expect(model.requests[2]?.fresh).toContain('as="transcript">call me later');
  });

  test('what looks like markup stays text, both ways', async () => {
    const text = '<at id="1004"/> <!channel> <img src="x"/> @room a_b *c* 1 < 2 && 3';
    const { alice, group, model } = await openWorld({ platform, model: () => `\`${text}\`` });
    expect(await alice.in(group).asks(`@bot ${text}`)).toContain(text);
    expect(model.requests[0]?.fresh).toContain(text);
    expect(group.messages.flatMap(({ pinged }) => pinged)).toEqual([]);
  });

  test.runIf(has.includes('albums'))('a photo, a document and a voice message reach the model', async () => {
    const { alice, group, model } = await openWorld({ platform, settings: { 'transcription.model': 'local/ears' } });
    model.hear('call me later');
    await alice.in(group).asks('@bot look', { files: [photo, document('notes.txt', 'buy milk')] });
    expect(model.requests).toHaveLength(1);
    expect(model.requests[0]?.images).toEqual([`data:image/png;base64,${photo.content.toString('base64')}`]);
    expect(model.requests[0]?.fresh).toMatch(/name="notes.txt"[^>]*>buy milk<\/attachment><\/message>/);
    await alice.in(group).asks('@bot', { files: [voice] });
    expect(model.requests[1]?.fresh).toContain('as="transcript">call me later');
  });

  test('a quoted photo is looked at', async () => {
    const { alice, bob, group, model } = await openWorld({ platform });
    const quote = await bob.in(group).says('', { files: [photo] });
    await alice.in(group).asks('@bot what is that?', { quote });
    expect(model.requests.map(({ images }) => images.length)).toEqual([1]);
    expect(model.requests[0]?.fresh).toContain('quoted="true"');
  });

  test('a workspace file is sent', async () => {
    const { admin } = await openWorld({ platform });
    await admin.dm.asks(call('write_file', { path: 'out/plan.txt', content: 'step one' }));
    await admin.dm.asks(call('send_file', { path: 'out/plan.txt' }));
    expect(admin.dm.messages.flatMap(({ file }) => file ?? [])).toEqual([
      { name: 'plan.txt', content: Buffer.from('step one') },
    ]);
  });

  test('a very long reply goes as its opening and a file', async () => {
    const reply = `# Report\n${'A line of it.\n'.repeat(1000)}The end`;
    const { owner } = await openWorld({ platform, model: () => reply });
    expect(await owner.dm.asks('report')).toMatch(/Report.{400,700}…$/s);
    expect(owner.dm.messages.flatMap(({ file }) => file ?? [])).toEqual([
      { name: 'reply.md', content: Buffer.from(reply) },
    ]);
  });
}
