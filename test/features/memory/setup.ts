import { call, openWorld, puppet, until } from '../../kit/index.ts';

/** Never repeats what it is told, so that a search finds only what the test itself said. */
function discreet(request) {
  const answer = puppet(request);
  return typeof answer === 'string' && !request.tools.includes('report_to_parent') ? 'Fine' : answer;
}

export async function openMemory(options = {}) {
  const world = await openWorld({ ...options, model: discreet });
  /** Gives the result of one call. The message that asks for it does not hold its arguments. */
  const use = async (seat, name, input = {}, words = 'go') => {
    world.model.respond((request) => (request.results.length > 0 ? 'Fine' : { calls: [{ name, input }] }));
    // Keeps a member under the limit on turns.
    world.bot.clock.jump(10_000);
    await seat.asks(`@bot ${words}`);
    world.model.respond(discreet);
    return world.model.requests.at(-1).results[0].text;
  };
  const remember = async (seat, text) => /note (\w+)/.exec(await use(seat, 'remember', { text }))[1];
  const delegate = (seat, name, input) => seat.asks(`@bot ${call('create_subtask', { task: call(name, input) })}`);
  return { ...world, use, remember, delegate, lastRequest: () => world.model.requests.at(-1) };
}

/** Moves the clock on to the background's next round, and waits until this model has seen every passage. */
export async function untilEmbedded(bot, model = '%/%') {
  await bot.advance(5000);
  const pending = `SELECT id FROM chat_log WHERE indexed = 0 UNION SELECT id FROM errand_passages WHERE embedded_by NOT LIKE '${model}'`;
  await until(async () => (await bot.rows(pending)).length === 0, 'the embeddings');
}

export const codeIn = (text) => /\/link (\w{5}-\w{5})/.exec(text)[1];

/** Gives what the second account is told. */
export async function link(giver, taker) {
  return taker.dm.asks(`/link ${codeIn(await giver.dm.asks('/link'))}`);
}
