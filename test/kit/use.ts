import type { Seat } from './dialogue.ts';
import { puppet } from './puppet.ts';
import type { World } from './world.ts';

/** Has the model make one call when this person says `words`, and gives the result exactly as the model got it. */
export async function use(
  { model }: World,
  seat: Seat,
  name: string,
  input: unknown = {},
  words = 'go',
): Promise<string> {
  let result: string | undefined;
  model.respond(({ results }) => {
    result = results[0]?.text;
    return result === undefined ? { calls: [{ name, input }] } : 'Fine';
  });
  await seat.asks(`@bot ${words}`);
  model.respond(puppet);
  if (result === undefined) throw new Error(seat.explain(`a result of ${name}`));
  return result;
}
