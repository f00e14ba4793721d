// A command or a button press must cost no more than a plain turn, however many people and cards there are.
import { call, puppet } from '../../test/kit/puppet.ts';
import type { Room, Seen } from '../../test/standins/platform.ts';
import { type Figure, median, ratio, timed } from '../figures.ts';
import { member, owner, type Rig, withRig } from '../rig.ts';

const people = 10_000;
const openCards = 1000;
const rounds = 150;
const warmUpRounds = 50;
const atOnce = 50;

const square: Room = { type: 'group', id: '-100200', title: 'Square' };
const options = { model: puppet, settings: { 'approvals.escalate': 'everyone' } };

async function inBatches(count: number, work: (index: number) => Promise<unknown>): Promise<void> {
  for (let first = 0; first < count; first += atOnce)
    await Promise.all(Array.from({ length: Math.min(atOnce, count - first) }, (_, index) => work(first + index)));
}

/** Everyone speaks once. Some then ask for something that needs a card in the owner's DM. */
async function populate(rig: Rig, cards: number): Promise<Seen[]> {
  for (let index = 0; index < people; index++) rig.platform.say(member(index), square, 'Good morning');
  await rig.turn(owner, '/status', { room: square });
  const request = call('create_subtask', { task: 'Compare the vendors' });
  await inBatches(cards, (index) => rig.turn(member(index), request, { until: /Asking the owner/ }));
  // The owner's DM is served in order, so every card has come before this answer.
  await rig.turn(owner, 'Hello', { until: /^You said/ });
  const shown = rig.platform.seen({ type: 'dm', id: owner.id }).filter(({ buttons }) => buttons.length > 0);
  if (shown.length !== cards) throw new Error(`${shown.length} cards came, and not ${cards}.`);
  return shown;
}

/** Until the press is answered. The turn that it lets go on is then left to finish. */
async function press(rig: Rig, card: Seen): Promise<number> {
  const asker = /Asked by: .*:(\d+)\)/.exec(card.text)?.[1] ?? '';
  const wentOn = rig.next({ type: 'dm', id: asker }, /denied/);
  const data = card.buttons.find(({ label }) => label === 'Deny')?.data ?? '';
  const ms = await timed(() => rig.platform.press(owner, { type: 'dm', id: owner.id }, card.id, data));
  await wentOn;
  return ms;
}

export function run(): Promise<Figure[]> {
  return withRig(options, async (rig) => {
    rig.start();
    const cards = await populate(rig, openCards + warmUpRounds + rounds);
    const someone = (round: number) => member(people - 1 - round);
    const says = (text: string, until: RegExp) => (round: number) =>
      timed(() => rig.turn(someone(round), `@bot ${text}`, { room: square, until }));
    const ownerSays = (text: string, until: RegExp) => () => timed(() => rig.turn(owner, text, { until }));
    const acts: Record<string, (round: number) => Promise<number>> = {
      turn: (round) => timed(() => rig.turn(someone(round), 'Hello', { until: /^You said/ })),
      'A button press': (round) => press(rig, cards[round] as Seen),
      '/status': says('/status', /Tokens today/),
      '/whoami': says('/whoami', /member/),
      '/help': says('/help', /\/usage/),
      '/level PERSON 1': ownerSays(`/level ${member(5000).id} 1`, /trusted/),
      '/approve, which lists the newest cards': ownerSays('/approve', /k_\w+/),
    };

    // By turns, so that a slow moment of the machine falls on all alike.
    const times = new Map(Object.keys(acts).map((name) => [name, [] as number[]]));
    for (let round = 0; round < warmUpRounds + rounds; round++)
      for (const [name, act] of Object.entries(acts)) times.get(name)?.push(await act(round));
    const usual = (name: string) => median(times.get(name)?.slice(warmUpRounds) ?? []);
    return Object.keys(acts)
      .filter((name) => name !== 'turn')
      .map((name) => ratio(`${name}, beside a plain turn`, usual(name), usual('turn'), 'ms', { atMost: 1 }));
  });
}
