// A chat's age must not show in its turns. Two bots hold the same conversation, and one is then given a longer past.
import type { SeenRequest } from '../../test/standins/model.ts';
import { age, indexed } from '../aging.ts';
import { amount, type Figure, median, ratio, timed } from '../figures.ts';
import { owner, type Rig, withRig } from '../rig.ts';
import { question, replied } from '../workload.ts';

const spokenMessages = 1000;
const copies = 99;

const plainTurn = (rig: Rig) => timed(() => rig.turn(owner, question, { until: replied }));

/** No message matches, so the search cannot end early. */
const recallTurn = (rig: Rig) => timed(() => rig.turn(owner, 'Look it up', { until: /^Found none/ }));

async function firstTurn(rig: Rig): Promise<number> {
  await rig.stop();
  rig.start();
  // A command shows that the bot is up, and loads no history.
  await rig.turn(owner, '/whoami');
  return plainTurn(rig);
}

/** Takes the two by turns, so that their contexts stay alike and the machine's moods touch both. */
async function medians(rigs: Rig[], times: number, measure: (rig: Rig) => Promise<number>): Promise<[number, number]> {
  const taken = rigs.map((): number[] => []);
  for (let round = 0; round < times; round++)
    for (const [index, rig] of rigs.entries()) taken[index]?.push(await measure(rig));
  return taken.map(median) as [number, number];
}

export function run(): Promise<Figure[]> {
  const requestBytes = { old: 0, young: 0 };
  const optionsOf = (chat: 'old' | 'young') => ({
    settings: { contextTokens: 16_000 },
    model(request: SeenRequest) {
      requestBytes[chat] = request.bytes;
      if (request.results.length > 0) return /Nothing was found/.test(request.fresh) ? 'Found none' : 'Found some';
      const isRecall = request.tools.length > 0 && request.fresh.includes('Look it up');
      return isRecall
        ? { calls: [{ name: 'recall', input: { query: 'saffron risotto' } }] }
        : 'Here is a short answer to your question.';
    },
  });
  return withRig(optionsOf('old'), (old) =>
    withRig(optionsOf('young'), async (young) => {
      const rigs = [old, young];
      for (const rig of rigs) rig.start();
      await medians(rigs, spokenMessages / 2, plainTurn);
      await old.stop();
      const stored = age(old, copies);
      if (stored !== spokenMessages * (copies + 1)) throw new Error(`The chat has ${stored} messages.`);
      old.start();
      await old.turn(owner, '/whoami');
      await indexed(old);

      const first = await medians(rigs, 9, firstTurn);
      const context = ratio('Their requests', requestBytes.old, requestBytes.young, 'bytes');
      await medians(rigs, 300, plainTurn);
      const turn = await medians(rigs, 200, plainTurn);
      const firstRecall = await recallTurn(old);
      const [recall] = await medians([old], 21, recallTurn);
      return [
        ratio('A turn with 100,000 stored messages, beside 1,000', ...turn, 'ms', { atMost: 1.5 }),
        ratio('The first turn after a restart', ...first, 'ms', { atMost: 1.5 }),
        context,
        ratio('A turn whose recall finds nothing there, beside a plain turn', recall, turn[0], 'ms', { atMost: 10 }),
        amount('The first such recall', firstRecall, 'ms'),
      ];
    }),
  );
}
