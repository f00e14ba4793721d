// Errand beside a bare relay on discord.js.
import { startDiscord } from '../../test/standins/discord.ts';
import { amount, type Figure, ratio } from '../figures.ts';
import { compare } from '../workload.ts';

export async function run(): Promise<Figure[]> {
  const { errand, relay } = await compare({ platform: startDiscord, preload: 'unthrottled.js' });
  return [
    ratio('Turns per second', errand.perSecond, relay.perSecond, 'a second'),
    ratio('One turn alone, median', errand.aloneMs, relay.aloneMs, 'ms'),
    ratio('Memory under load', errand.loadMiB, relay.loadMiB, 'MiB'),
    ratio('Memory idle', errand.idleMiB, relay.idleMiB, 'MiB'),
    ratio('Start to first reply', errand.startMs, relay.startMs, 'ms'),
    amount('CPU added to a turn', errand.cpuMs - relay.cpuMs, 'ms', { atMost: 1.5 }),
  ];
}
