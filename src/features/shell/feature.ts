import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { workHalted } from '../../session/work.ts';
import { endHandlers, isAwaited, stopJob } from './ends.ts';
import { hostHandlers } from './host-card.ts';
import { Launcher } from './launcher.ts';
import { jobsAsWork, jobsOf, jobsTable } from './records.ts';
import { JobRunner } from './runner.ts';
import { endsWithTurn, maxJobs, network, privateAddresses } from './settings.ts';
import { bashTool, monitorTool } from './tools.ts';

export function shellFeature(core: Core): Feature {
  const runner = new JobRunner(core);
  const launcher = new Launcher(core);
  return {
    name: 'shell',
    schema: [jobsTable, jobsAsWork],
    settings: [maxJobs, endsWithTurn, network, privateAddresses],
    tools: [bashTool(core, launcher), monitorTool(launcher)],
    handlers: [...endHandlers(core, runner), ...hostHandlers(core)],
    start: () => runner.start(),
    stop: () => runner.stop(),
    async turnEnded(scope) {
      if (!scope.settings.get(endsWithTurn)) return undefined;
      const jobs = await jobsOf(core.store, scope.session.id);
      return jobs.filter((job) => !isAwaited(scope, job)).flatMap(stopJob);
    },
    deleting: async (session) => (await jobsOf(core.store, session.id)).map(({ id }) => workHalted(id)),
  };
}
