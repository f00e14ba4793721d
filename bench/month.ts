// A busy group, day after day, on a clock that jumps: 60 short exchanges a day in six bursts, with five overheard
// messages before each. A token is four bytes of a request, and what a burst has sent before is billed at a tenth.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hourMs, minuteMs } from '../src/util/time.ts';
import { LocalBot } from '../test/kit/bot.ts';
import { type SeenRequest, startModel } from '../test/standins/model.ts';
import type { Room } from '../test/standins/platform.ts';
import { startTelegram } from '../test/standins/telegram.ts';

const [burstsADay, exchangesABurst, overheardAnExchange] = [6, 10, 5];
const names = ['Olivia', 'Adam', 'Tara', 'Alice', 'Bob', 'Chen', 'Dana'];
const room: Room = { type: 'group', id: '-100200', title: 'Team' };

const remark = (nth: number): string => `I think we could move item ${nth} to Thursday afternoon`;
const question = (nth: number): string => `@bot what do you make of point ${nth}, and who should take it?`;
const answer = 'It looks manageable. I would ask whoever did the last one, and check again at the end of the week.';

/** As long as it may be. Every third one comes with a fact to save. */
function summary({ system }: SeenRequest, nth: number): string {
  const words = Number(/at most (\d+) words/.exec(system)?.[1]);
  const fact =
    nth % 3 === 0 ? `\nFACT telegram:${1001 + (nth % names.length)} Wants report ${nth} sent on Mondays.` : '';
  return `${nth} ${'topic '.repeat(words - 1)}${fact}`;
}

function sharedLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}

/** Gives the input tokens of an average turn, summaries included. */
export async function simulateGroup(days: number): Promise<Record<'sent' | 'billed' | 'summaries' | 'prefix', number>> {
  const [platform, model] = [await startTelegram(), await startModel({ record: false })];
  const totals = { sent: 0, billed: 0, summaries: 0, prefix: 0 };
  let cached = '';
  model.respond((request) => {
    const prompt = JSON.stringify([request.body.tools, request.system, request.messages]);
    totals.sent += prompt.length / 4;
    totals.billed += (prompt.length - 0.9 * sharedLength(prompt, cached)) / 4;
    if (request.system.startsWith('Summarise')) return summary(request, ++totals.summaries);
    cached = prompt;
    totals.prefix = JSON.stringify([request.body.tools, request.system]).length / 4;
    return answer;
  });

  const dir = mkdtempSync(join(tmpdir(), 'errand-month-'));
  const config = {
    owners: ['telegram:1001'],
    dataDir: join(dir, 'data'),
    providers: { local: { type: 'openai-compatible', baseUrl: model.baseUrl, apiKey: model.apiKey } },
    adapters: platform.adapterConfig,
    console: { enabled: false },
    settings: { model: 'local/test', access: 'open' },
  };
  writeFileSync(join(dir, 'errand.yaml'), JSON.stringify(config));
  const bot = new LocalBot(join(dir, 'errand.yaml'));
  let said = 0;
  const say = (text: string): Promise<string> => {
    const nth = said++ % names.length;
    return platform.say({ id: `${1001 + nth}`, name: `${names[nth]}` }, room, text);
  };
  const turns = days * burstsADay * exchangesABurst;
  try {
    await bot.start();
    for (let turn = 1; turn <= turns; turn++) {
      for (let heard = 0; heard < overheardAnExchange; heard++) await say(remark(said));
      await bot.received(await say(question(turn)));
      await bot.settle();
      const endsBurst = turn % exchangesABurst === 0;
      bot.clock.jump(endsBurst ? (24 / burstsADay) * hourMs - (exchangesABurst - 1) * minuteMs : minuteMs);
      if (endsBurst) cached = '';
    }
    const answered = platform.seen(room).filter(({ text }) => text === answer).length;
    if (answered !== turns) throw new Error(`Only ${answered} of ${turns} questions were answered.`);
  } finally {
    await bot.stop();
    await Promise.all([platform.close(), model.close()]);
    rmSync(dir, { recursive: true, force: true });
  }
  return { ...totals, sent: totals.sent / turns, billed: totals.billed / turns };
}
