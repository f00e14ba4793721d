// Runs scripts in the owner's DM, with agents whose answers a test can hold back.
import { viewRun } from '../../../src/features/workflow/view.ts';
import { call, noCards, openWorld, puppet, until, type World, type WorldOptions } from '../../kit/index.ts';
import { type Answer, type Handler, type SeenRequest, textOf } from '../../standins/model.ts';

/** The body begins on line 2. */
export const script = (body: string, meta = "name: 'test'") => `export const meta = { ${meta} };\n${body}`;

export const isAgent = ({ tools }: SeenRequest) =>
  tools.includes('report_to_parent') || tools.includes('structured_output');

export const taskOf = ({ messages }: SeenRequest) =>
  /<message[^>]*>(.*?)<\/message>/s.exec(messages.map(textOf).join('\n'))?.[1] ?? '';

export const structured = (input: unknown): Answer => ({ calls: [{ name: 'structured_output', input }] });

type Agent = (task: string, request: SeenRequest) => Answer | Promise<Answer>;

const shout: Agent = (task) => (task.startsWith('fail') ? { status: 400, body: 'no' } : task.toUpperCase());

export const withAgents =
  (agent = shout): Handler =>
  (request) =>
    isAgent(request) ? agent(taskOf(request), request) : puppet(request);

export async function openWorkflows({ agent = shout, ...options }: WorldOptions & { agent?: Agent } = {}) {
  const released = new Set<string>();
  const waiting = new Map<string, (() => void)[]>();
  /** A task that begins with `held` is answered once it is released. */
  const holding: Agent = async (task, request) => {
    if (task.startsWith('held') && !released.has(task)) {
      await new Promise<void>((go) => waiting.set(task, [...(waiting.get(task) ?? []), go]));
    }
    return agent(task, request);
  };
  const world = await openWorld({
    config: noCards,
    model: withAgents(holding),
    ...options,
    settings: { 'workflow.maxRunning': 4, ...options.settings },
  });
  const { owner, bot, model } = world;
  const ids = (): string[] => owner.dm.texts.flatMap((text) => /"id":"(wf_\w+)"/.exec(text)?.[1] ?? []);
  const tasks = () => model.requests.filter(isAgent).map(taskOf);

  async function start(input: Record<string, unknown>) {
    const before = ids().length;
    await owner.dm.says(call('run_workflow', input));
    return until(
      () => ids()[before],
      () => owner.dm.explain('the id of a run'),
    );
  }

  const view = async (id: string) => until(() => viewRun(bot.core.store, id), `the run ${id}`);
  return {
    ...world,
    start,
    tasks,
    view,
    notice: (id: string) => noticeOf(world, id),
    /** Gives its end notice. */
    run: async (body: string, input = {}) => noticeOf(world, await start({ script: script(body), ...input })),
    asked: (task: string) => until(() => tasks().includes(task), `an agent to be asked "${task}"`),
    /** Waits until this many of its calls have come to something. */
    settled: (id: string, count: number) =>
      until(async () => (await view(id)).agents.filter(({ endedAt }) => endedAt).length >= count, `${count} results`),
    release(task: string) {
      released.add(task);
      for (const go of waiting.get(task) ?? []) go();
    },
  };
}

async function noticeOf({ model, owner }: World, id: string): Promise<string> {
  const pattern = new RegExp(`<notice type="workflow" id="${id}".*?</notice>`, 's');
  const look = () => model.requests.map(({ fresh }) => pattern.exec(fresh)?.[0]).find(Boolean);
  return until(look, () => owner.dm.explain(`the notice of ${id}`));
}

export const resultOf = (notice: string) => JSON.parse(/<result>(.*?)<\/result>/s.exec(notice)?.[1] ?? notice);
