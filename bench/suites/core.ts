// Errand beside the bare relay on Telegram, with every feature on and default durability.
import { amount, type Figure, ratio } from '../figures.ts';
import { member, owner, withRig } from '../rig.ts';
import { compare } from '../workload.ts';

async function firstRequests(): Promise<number[]> {
  const sizes: number[] = [];
  const model = ({ bytes }: { bytes: number }) => `${sizes.push(bytes)}`;
  await withRig({ model, config: { search: { type: 'searxng', baseUrl: 'http://127.0.0.1:1' } } }, async (rig) => {
    rig.start();
    for (const person of [owner, member(0)]) await rig.turn(person, 'Hello');
  });
  return sizes;
}

export async function run(): Promise<Figure[]> {
  const { errand, relay } = await compare({}, Number(process.env.BENCH_ROUNDS ?? 3));
  const [ownerBytes = Number.NaN, memberBytes = Number.NaN] = await firstRequests();
  return [
    ratio('Turns per second', errand.perSecond, relay.perSecond, 'a second', { atLeast: 0.5 }),
    ratio('One turn alone, median', errand.aloneMs, relay.aloneMs, 'ms', { atMost: 2.5 }),
    ratio('Memory under load', errand.loadMiB, relay.loadMiB, 'MiB', { atMost: 1.7 }),
    ratio('Memory idle', errand.idleMiB, relay.idleMiB, 'MiB', { atMost: 1.5 }),
    ratio('Start to first reply', errand.startMs, relay.startMs, 'ms', { atMost: 2.5 }),
    amount('CPU added to a turn', errand.cpuMs - relay.cpuMs, 'ms', { atMost: 1.5 }),
    amount("The owner's first request", ownerBytes, 'bytes', { atMost: 6000 }),
    amount("A member's first request", memberBytes, 'bytes', { atMost: 3000 }),
  ];
}
