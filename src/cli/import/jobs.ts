// Cron jobs. Each runs as the owner and answers in her DM, so one that may not have been hers arrives paused.
import { join } from 'node:path';
import { readCron } from '../../schedule/cron.ts';
import { getSchedule, insertSchedule, type Schedule, scheduleId } from '../../schedule/records.ts';
import { readInterval, readZone, timingOf } from '../../schedule/times.ts';
import { UserError } from '../../util/errors.ts';
import type { Plan } from './plan.ts';
import { at, readJson, rowsIn, type Section, type Source, sectionOf } from './source.ts';
import { dmWith, originOf, ownerOf } from './workspace.ts';

async function timingIn(schedule: Section, now: number): Promise<Pick<Schedule, 'rule' | 'zone' | 'nextAt'>> {
  const zone = readZone(String(schedule.tz ?? ''));
  if (schedule.kind === 'cron')
    return timingOf({ cron: await readCron(String(schedule.expr), now), timezone: zone }, now);
  if (schedule.kind === 'every') {
    const everyMs = readInterval(`${Math.round(Number(schedule.everyMs) / 1000)}s`);
    return { rule: { type: 'interval', everyMs }, zone, nextAt: now + everyMs };
  }
  if (schedule.kind !== 'at') throw new UserError(`Errand has no schedule of the kind "${schedule.kind}"`);
  // A time without an offset is in UTC.
  const nextAt = Number(schedule.atMs ?? Date.parse(String(schedule.at).replace(/T[\d:.]+$/, '$&Z')));
  if (!(nextAt > now)) throw new UserError('its time has passed, or cannot be read');
  return { rule: { type: 'once' }, zone, nextAt };
}

export async function planJobs(source: Source, plan: Plan): Promise<void> {
  const stored = (await rowsIn(source, 'cron_jobs')).map((row) => JSON.parse(String(row.job_json)));
  const older = at(await readJson(join(source.dir, 'cron', 'jobs.json')), 'jobs') ?? [];
  const now = Date.now();
  for (const job of (stored.length > 0 ? stored : [older].flat()).map(sectionOf)) {
    const payload = sectionOf(job.payload);
    const { to, mode } = sectionOf(job.delivery);
    const goesElsewhere = mode === 'none' || (to && !plan.owner?.endsWith(`:${String(to).split(':').at(-1)}`));
    const isOff = job.enabled === false || at(source.config, 'cron', 'enabled') === false;
    const paused = Boolean(isOff || plan.isShared || payload.toolsAllow || goesElsewhere);
    const how = `${goesElsewhere ? ", which now answers in the owner's DM" : ''}${paused ? ', paused until /cron resume' : ''}`;
    await plan.bring(`The job "${job.name ?? job.id}"${how}`, async () => {
      const text = payload.kind === 'agentTurn' ? payload.message : payload.kind === 'systemEvent' && payload.text;
      if (typeof text !== 'string' || job.trigger || mode === 'webhook')
        throw new UserError('it needs a script, a command or a webhook');
      if (source.otherAgents.includes(String(job.agentId))) throw new UserError("it is another agent's");
      const person = ownerOf(plan);
      const timing = await timingIn(sectionOf(job.schedule), now);
      const what = { ...timing, text, person, paused, origin: originOf(plan), fresh: job.sessionTarget !== 'main' };
      plan.records.push(async (core) => {
        const chat = await dmWith(core, person.id);
        const id = scheduleId(chat, `openclaw:${job.id ?? job.name}`);
        if (await getSchedule(core.store, id)) return;
        await core.store.commit(insertSchedule({ ...what, id, sessionId: chat.id, kind: 'job', createdAt: now }));
      });
    });
  }
}
