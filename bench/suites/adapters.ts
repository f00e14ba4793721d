// Errand beside a bare relay on the same library, for the platforms that the core suite leaves out.
import { startDiscord } from '../../test/standins/discord.ts';
import { startOneBot } from '../../test/standins/onebot.ts';
import { amount, type Figure, ratio } from '../figures.ts';
import type { RigOptions } from '../rig.ts';
import { compare } from '../workload.ts';

const platforms: Record<string, RigOptions> = {
  Discord: { platform: startDiscord, preload: 'unthrottled.js' },
  OneBot: { platform: startOneBot },
};

export async function run(): Promise<Figure[]> {
  const figures: Figure[] = [];
  for (const [name, options] of Object.entries(platforms)) {
    const { errand, relay } = await compare(options, Number(process.env.BENCH_ROUNDS ?? 3));
    figures.push(
      ratio(`${name}: turns per second`, errand.perSecond, relay.perSecond, 'a second'),
      ratio(`${name}: one turn alone, median`, errand.aloneMs, relay.aloneMs, 'ms'),
      ratio(`${name}: memory under load`, errand.loadMiB, relay.loadMiB, 'MiB'),
      ratio(`${name}: start to first reply`, errand.startMs, relay.startMs, 'ms'),
      amount(`${name}: CPU added to a turn`, errand.cpuMs - relay.cpuMs, 'ms', { atMost: 1.5 }),
    );
  }
  return figures;
}
