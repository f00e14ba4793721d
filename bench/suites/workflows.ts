// A run's cost must grow with its agents and no faster, and a script must not slow the chats.
import { call, puppet } from '../../test/kit/puppet.ts';
import { type Figure, medianTime, ratio, timed } from '../figures.ts';
import { member, owner, type Rig, withRig } from '../rig.ts';

const options = {
  model: puppet,
  config: { authority: { restrictedPolicy: { allow: ['tool:*'] } } },
  settings: { 'workflow.maxRunning': 8, 'limits.turnsPerMinute': 0, 'limits.tokensPerDay': 0 },
};

const request = (body: string) => call('run_workflow', { script: `export const meta = { name: 'bench' };\n${body}` });

function fanOut(rig: Rig, agents: number): Promise<number> {
  const body = `await parallel(Array.from({ length: ${agents} }, (_, index) => () => agent('task ' + index)));`;
  const until = new RegExp(`status="completed" agents="${agents}" tokens`);
  return timed(() => rig.turn(owner, request(body), { until }));
}

export function run(): Promise<Figure[]> {
  return withRig(options, async (rig) => {
    const plainTurn = () => medianTime(200, (index) => rig.turn(member(index % 20), 'Hello'));
    rig.start();
    await fanOut(rig, 99);
    const [small, large] = [await fanOut(rig, 100), await fanOut(rig, 1000)];
    await plainTurn();
    const usual = await plainTurn();
    await rig.turn(owner, request('for (;;);'), { until: /"id":"wf_/ });
    // The script is past compiling and well into its loop by then.
    await plainTurn();
    return [
      ratio('A run of 1,000 agents beside one of 100', large, small, 'ms', { atMost: 12 }),
      ratio('A plain turn beside a spinning script', await plainTurn(), usual, 'ms', { atMost: 2 }),
    ];
  });
}
