// Errand beside a bare relay on OneBot, where the relay needs no library but a WebSocket.
import { startOneBot } from '../../test/standins/onebot.ts';
import { amount, type Figure, ratio } from '../figures.ts';
import { compare } from '../workload.ts';

export async function run(): Promise<Figure[]> {
  const { errand, relay } = await compare({ platform: startOneBot });
  return [
    ratio('Turns per second', errand.perSecond, relay.perSecond, 'a second', { atLeast: 0.29 }),
    ratio('One turn alone, median', errand.aloneMs, relay.aloneMs, 'ms', { atMost: 4.2 }),
    ratio('Memory under load', errand.loadMiB, relay.loadMiB, 'MiB', { atMost: 2 }),
    ratio('Memory idle', errand.idleMiB, relay.idleMiB, 'MiB', { atMost: 1.6 }),
    ratio('Start to first reply', errand.startMs, relay.startMs, 'ms'),
    amount('CPU added to a turn', errand.cpuMs - relay.cpuMs, 'ms', { atMost: 1.5 }),
  ];
}
