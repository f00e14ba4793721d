// A loop repeats a prompt, at an interval or at the pace that the model sets.

import * as z from 'zod';
import type { Permission } from '../authority/authority.ts';
import type { Core } from '../core.ts';
import type { Asker, Command, Handled } from '../feature.ts';
import { sameActor } from '../session/actor.ts';
import { notice } from '../session/frame.ts';
import { saidBy } from '../session/origin.ts';
import type { Scope } from '../session/scope.ts';
import { timezone } from '../session/settings.ts';
import type { Ending } from '../session/state.ts';
import { type CallScope, type Tool, tool } from '../session/tool.ts';
import type { Change } from '../store/store.ts';
import { durationMs, durationPattern } from '../util/duration.ts';
import { UserError } from '../util/errors.ts';
import { randomId } from '../util/ids.ts';
import { lines } from '../util/text.ts';
import { minuteMs } from '../util/time.ts';
import { checkRoomForCronJob, maxTextLength } from './create.ts';
import { firedIn } from './firing.ts';
import { deleteSchedules, deleteVerb, isOwn } from './operations.ts';
import {
  actorOf,
  cancelSchedule,
  insertSchedule,
  lifetimeDays,
  lifetimeMs,
  type Schedule,
  scheduleId,
  schedulesOf,
  updateSchedule,
} from './records.ts';
import { tellChat } from './results.ts';
import { scheduleTexts as texts, toolGroup } from './texts.ts';
import { readZone } from './times.ts';

const needToLoop: Permission = { capability: 'tool:cron_create', risk: 'dangerous' };

const delaySeconds = { least: 60, most: 3600 };
const fallbackMs = 20 * minuteMs;

const onceAMinute = { en: 'A loop runs at most once a minute.', zh: '循环最多每分钟运行一次。' };
const noLoops = {
  en: 'You have no loop here. /cron lists what is scheduled.',
  zh: '你在这里没有循环。用 /cron 查看定时安排。',
};

export const pacingNotice = notice(
  'loop',
  'You pace this loop. Before your final reply, call schedule_wakeup (through more_tools if need be) with ' +
    '{"delay_seconds": 60 to 3600}, or with {"stop": true} once its work is done.',
);

/** Its first run is at once. Without `everyMs` the model paces it. */
async function startLoop(core: Core, { person, chat }: Asker, text: string, everyMs?: number): Promise<Handled> {
  await core.authority.demand(person, chat.address, needToLoop, '/loop');
  if (text.length > maxTextLength)
    throw new UserError({
      en: `A loop's prompt can have at most ${maxTextLength} characters. Shorten it, or put the details in a file.`,
      zh: `循环的提示最多 ${maxTextLength} 个字符。请缩短，或把细节放进文件。`,
    });
  if (everyMs !== undefined && everyMs >= lifetimeMs)
    throw new UserError({
      en: `A loop lasts ${lifetimeDays} days, so its interval must be shorter. For something rarer, ask me for a scheduled job.`,
      zh: `循环只持续 ${lifetimeDays} 天，间隔必须更短。更低的频率请让我创建定时任务。`,
    });
  await checkRoomForCronJob(core, chat);
  const now = core.clock.now();
  const loop: Schedule = {
    id: scheduleId(chat, randomId()),
    sessionId: chat.id,
    kind: 'loop',
    text,
    origin: saidBy(person),
    rule: everyMs === undefined ? { type: 'paced' } : { type: 'interval', everyMs: Math.max(everyMs, minuteMs) },
    zone: readZone((await core.settings.of(chat)).get(timezone)),
    person,
    createdAt: now,
    nextAt: now,
    endsAt: now + lifetimeMs,
  };
  const slowed = everyMs !== undefined && everyMs < minuteMs && onceAMinute;
  const timing = texts.timing({ ...loop, nextAt: undefined });
  const started = {
    en: `Loop ${loop.id} starts now: ${timing.en}. /loop stop ends it.`,
    zh: `循环 ${loop.id} 现在开始：${timing.zh}。用 /loop stop 结束。`,
  };
  return { reply: lines(slowed, started), changes: insertSchedule(loop) };
}

export async function loopsOf({ store }: Core, sessionId: string): Promise<Schedule[]> {
  return (await schedulesOf(store, sessionId)).filter(({ kind }) => kind === 'loop');
}

export function endLoop(scope: Scope, loop: Schedule): Change[] {
  return [...cancelSchedule(loop), ...tellChat(scope, loop, texts.ended(loop))];
}

/** If the model set no next run, the loop gets one fallback run. It ends if that turn sets none either. */
export function afterPacedTurn(scope: Scope, loop: Schedule, { outcome }: Ending): Change[] {
  if (loop.nextAt !== undefined) return [];
  if (outcome === 'stopped' || (loop.rule.type === 'paced' && loop.rule.forgot)) return endLoop(scope, loop);
  return updateSchedule({ ...loop, rule: { type: 'paced', forgot: true }, nextAt: scope.now + fallbackMs });
}

/** The loop that fired this turn. A turn opened by the report of a loop's work gets its actor's only paced loop. */
async function pacedLoop(core: Core, { session, state, call }: CallScope): Promise<Schedule> {
  const fired = firedIn(state.turn?.inputs);
  const [loop, another] = (await loopsOf(core, session.id)).filter(
    (each) => each.rule.type === 'paced' && (fired ? each.id === fired.id : sameActor(actorOf(each), call.actor)),
  );
  if (!loop || another)
    throw new UserError(
      'This turn is not a run of a self-paced /loop. Use remind or cron_create for later, and cron_delete to end a loop.',
    );
  return loop;
}

export function wakeupTool(core: Core): Tool {
  return tool({
    name: 'schedule_wakeup',
    description: 'In a self-paced /loop: run it again after delay_seconds (60 to 3600), or end it with stop: true.',
    input: z.object({ delay_seconds: z.coerce.number().optional(), stop: z.boolean().optional() }),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    group: toolGroup,
    offered: ({ session }) => !session.parentId,
    async run({ delay_seconds: asked, stop }, scope) {
      const loop = await pacedLoop(core, scope);
      if (stop) return { result: 'The loop has ended.', effects: endLoop(scope, loop) };
      if (asked === undefined) throw new UserError('Give delay_seconds, or stop: true.');
      const seconds = Math.min(Math.max(Math.round(asked), delaySeconds.least), delaySeconds.most);
      const paced: Schedule = { ...loop, rule: { type: 'paced' }, nextAt: scope.now + seconds * 1000 };
      return {
        result: `The loop runs again in ${seconds} seconds, unless it has ended by then.`,
        effects: updateSchedule(paced),
      };
    },
  });
}

const leadingInterval = new RegExp(
  `^(?:every\\s+|每隔?\\s*)?${durationPattern}(?:[\\s,:，：]+|$|(?<=\\p{sc=Han}))`,
  'iu',
);

export function loopCommand(core: Core): Command {
  return {
    name: 'loop',
    usage: '[interval] PROMPT',
    help: { en: 'Repeat a prompt for up to 7 days', zh: '重复执行一段提示，最长 7 天' },
    risk: 'safe',
    isOfUse: ({ rank }) => core.authority.allows(rank, needToLoop),
    async run(args, incoming) {
      if (deleteVerb.test(args)) {
        const own = (await loopsOf(core, incoming.chat.id)).filter((loop) => isOwn(loop, incoming.person));
        const ids = own.map(({ id }) => id);
        return ids.length > 0 ? deleteSchedules(core, incoming, ids) : { reply: noLoops };
      }
      const [interval = ''] = leadingInterval.exec(args) ?? [];
      const prompt = args.slice(interval.length).trim();
      if (!prompt)
        throw new UserError({
          en: 'Use it like this: /loop 10m check the build\nWithout the interval I set the pace. /loop stop ends your loops.',
          zh: '用法：/loop 10m 检查构建\n不写间隔则由我自定节奏。/loop stop 结束你的循环。',
        });
      return startLoop(core, incoming, prompt, interval ? durationMs(interval) : undefined);
    },
  };
}
