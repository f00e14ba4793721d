// The bad days of a model server and of Telegram.
import type { Answer, Reply } from '../test/standins/model.ts';
import type { TelegramStandIn } from '../test/standins/telegram.ts';
import type { Fault } from '../test/standins/telegram-server.ts';
import type { Dice } from './dice.ts';
import type { Sends } from './sends.ts';

const modelFaults = Object.entries<(reply: Reply) => Answer>({
  'model 429': () => ({ status: 429, headers: { 'retry-after': '1' } }),
  'model 500': () => ({ status: 500 }),
  'model hang': () => ({ hang: true }),
  // What did arrive must not be acted on.
  'model cut stream': ({ calls }) => ({ text: 'Half a', calls, cut: true }),
});

const platformFaults = Object.entries<Fault['with']>({
  'platform 429': { code: 429, description: 'Too Many Requests', retryAfter: 1 },
  'platform 500': { code: 500, description: 'Internal Server Error' },
  'platform hang': 'hang',
  'platform cut answer': 'drop',
});

/** One request in this many fails. */
const odds = 10;
/** Errand rightly gives a request up after four failures running. */
const mostFailures = 2;

export class Weather {
  /** How often each fault struck. */
  readonly struck = Object.fromEntries([...modelFaults, ...platformFaults].map(([name]) => [name, 0]));
  isCalm = false;
  readonly #failures = new Map<string, number>();
  /** Faults take turns, so that a short run meets each of them. */
  readonly #turns = { model: 0, platform: 0 };

  constructor(readonly dice: Dice) {}

  spoil(request: string, reply: Reply): Answer {
    const failures = this.#failures.get(request) ?? 0;
    if (failures === mostFailures || !this.#strikes()) return reply;
    this.#failures.set(request, failures + 1);
    const [name, fault] = modelFaults[this.#turns.model++ % modelFaults.length];
    this.struck[name]++;
    return fault(reply);
  }

  plague(platform: TelegramStandIn, sends: Sends): void {
    for (const method of ['sendMessage', 'editMessageText', 'getUpdates']) {
      for (const [turn, [name, fault]] of platformFaults.entries()) {
        const when: Fault['when'] = ({ chat_id: room }) => {
          if (this.#turns.platform % platformFaults.length !== turn || !this.#strikes()) return false;
          this.#turns.platform++;
          this.struck[name]++;
          // The stand-in takes the message in this same tick.
          if (fault === 'drop' && method === 'sendMessage') queueMicrotask(sends.gap(`${room}`));
          return true;
        };
        platform.fail(method, { with: fault, when });
      }
    }
  }

  #strikes(): boolean {
    return !this.isCalm && this.dice.below(odds) === 0;
  }
}
