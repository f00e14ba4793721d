// Requests that hang with no kill to end them, so that Errand's own timeouts must. These are real waits.
import { dmOf, Fleet, owner } from '../test/cluster/fleet.ts';
import { until } from '../test/kit/until.ts';

interface Hang {
  name: string;
  /** Errand's timeout for it. */
  seconds: number;
  /** The Telegram method that hangs. Without one, the model does. */
  method?: string;
}

const hangs: Hang[] = [
  { name: 'A poll', seconds: 40, method: 'getUpdates' },
  { name: 'A send', seconds: 40, method: 'sendMessage' },
  { name: 'A model request', seconds: 300 },
];
/** For the pause before the next try, and for a loaded machine. */
const slackSeconds = 30;

/** Gives the seconds from a message to its one answer. Each hang has an Errand of its own. */
async function outwait({ seconds, method }: Hang): Promise<number> {
  let requests = 0;
  const fleet = await Fleet.open({ model: () => (!method && ++requests === 1 ? { hang: true } : 'Heard') });
  try {
    let hasStruck = !method;
    const when = () => {
      hasStruck = true;
      return true;
    };
    await fleet.run('start');
    await fleet.asks(owner, '/version', 'Errand');
    if (method) fleet.platform.fail(method, { with: 'hang', times: 1, when });
    if (method === 'getUpdates') {
      // The poll that is open now is a sound one, so a command uses it up.
      fleet.platform.say(owner, dmOf(owner), '/version');
      await until(() => hasStruck, 'the next poll');
    }
    const startedAt = performance.now();
    fleet.platform.say(owner, dmOf(owner), 'Hello');
    await fleet.sees(dmOf(owner), 'Heard', (seconds + slackSeconds) * 1000);
    const took = (performance.now() - startedAt) / 1000;
    await fleet.settle();
    const answers = fleet.texts(dmOf(owner)).filter((text) => text.includes('Heard')).length;
    if (answers !== 1) throw new Error(`It was answered ${answers} times.`);
    if (took < seconds / 2) throw new Error('It did not hang.');
    return took;
  } finally {
    await fleet.close();
  }
}

/** Leaves out the hangs whose timeout is longer than `mostSeconds`. */
export async function outwaitHangs(mostSeconds: number): Promise<{ report: string; failures: string[] }> {
  const failures: string[] = [];
  const lines = await Promise.all(
    hangs.map(async (hang) => {
      const heading = `${hang.name} that hangs (timeout ${hang.seconds} s)`;
      if (hang.seconds > mostSeconds) return `${heading}: left out`;
      try {
        return `${heading}: answered once, after ${Math.round(await outwait(hang))} s`;
      } catch (error) {
        failures.push(`${heading}: ${error}`);
        return `${heading}: failed`;
      }
    }),
  );
  return { report: lines.join('\n'), failures };
}
