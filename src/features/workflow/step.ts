// One step of a run: gives the script a result, and then starts as many of its calls as may run.

import { availableParallelism } from 'node:os';
import type { Setting } from '../../config/settings/setting.ts';
import { leftOut } from '../../config/settings/texts.ts';
import { number } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import { renameSession } from '../../session/records.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { language } from '../../session/settings.ts';
import { describeWork } from '../../session/work.ts';
import { demandRoom, keepTreeLimit, spawn } from '../../subtask/spawn.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import type { Text } from '../../util/text.ts';
import {
  failedWith,
  insertAgent,
  type Reusable,
  recordLaunch,
  recordSettlement,
  reusableResult,
  type Settlement,
} from './agent-records.ts';
import type { Call, Execution, ScriptEvents } from './execution.ts';
import { agentReported, proceed } from './mail.ts';
import { insertNote, type Progress, type Run, recordMeta } from './records.ts';
import { demandStructure } from './structured-output.ts';

export const maxRunning: Setting<number> = {
  key: 'workflow.maxRunning',
  type: number({ min: 1, max: 16, whole: true }),
  default: Math.min(16, Math.max(2, availableParallelism() - 2)),
  defaultIs: 'CPUs minus 2, held to 2..16',
  appliesTo: 'all',
  help: { en: 'How many agents of one workflow run at once', zh: '一个工作流同时运行的代理数' },
  leavesOut: leftOut.running,
  changed: ({ id, kind }) => (kind === 'workflow' ? proceed.post(id, undefined) : []),
};

const agentsDone = (done: number, total: number, failed: number): Text => ({
  en: `${done}/${total} agents${failed > 0 ? `, ${failed} failed` : ''}`,
  zh: `${done}/${total} 个代理${failed > 0 ? `，${failed} 个失败` : ''}`,
});

const longestNote = 500;
const mostPhasesDeclared = 50;

export class RunStep {
  readonly effects: Effect[] = [];
  readonly #core: Core;
  readonly #scope: Scope;
  readonly #run: Run;
  readonly #execution: Execution;
  readonly #reusable: (Reusable & { number: number })[] = [];
  readonly #progress: Progress;
  #launched = 0;

  constructor(core: Core, scope: Scope, run: Run, execution: Execution, progress: Progress) {
    this.#progress = progress;
    this.#core = core;
    this.#scope = scope;
    this.#run = run;
    this.#execution = execution;
  }

  async record(events: ScriptEvents): Promise<void> {
    const { id } = this.#run;
    for (const item of events) {
      if (item.type === 'agent') {
        await this.#recordCall(item);
      } else if (item.type === 'note') {
        if (item.kind !== 'problem') this.#progress[item.kind] = item.text;
        this.effects.push(
          insertNote(id, { at: this.#scope.now, kind: item.kind, text: oneLine(item.text, longestNote) }),
        );
      } else {
        const phases = item.phases.slice(0, mostPhasesDeclared).map((title) => oneLine(title, longestNote));
        this.effects.push(
          ...renameSession(id, oneLine(item.name)),
          recordMeta(id, oneLine(item.description, longestNote), phases),
        );
      }
    }
  }

  async settle(number: number, { status, result, remark }: Settlement): Promise<void> {
    const { now: at, signal } = this.#scope;
    const { released } = this.#execution;
    const settlement = { status, result, remark: remark && oneLine(remark, longestNote), released, at };
    this.#progress.done++;
    if (status === 'failed') this.#progress.failed++;
    this.effects.push(recordSettlement(this.#run.id, number, settlement));
    await this.record(await this.#execution.release(number, result, signal));
  }

  /** Reused results come first, in the order that they had, so that a race keeps its winner. */
  async launchCalls(): Promise<void> {
    const execution = this.#execution;
    while (!execution.outcome) {
      const reused = this.#reusable.sort((a, b) => b.released - a.released).pop();
      const call = execution.queued.values().next().value;
      if (reused) {
        await this.settle(reused.number, {
          status: 'reused',
          result: reused.result,
          remark: reused.remark ?? undefined,
        });
      } else if (call && execution.running.size < this.#scope.settings.get(maxRunning)) {
        const full = await refusalOf(() => demandRoom(this.#core.store, this.#scope, this.#launched));
        // In a full tree, only a result of its own is sure to wake the run again.
        if (full && execution.running.size > 0) break;
        const refusal = full ?? (await refusalOf(() => this.#launch(call)));
        if (refusal) await this.settle(call.number, failedWith(refusal));
      } else break;
    }
    if (this.#launched > 0) this.effects.push(...keepTreeLimit(this.#scope));
    this.effects.push(describeWork(this.#run.id, this.#describe()));
  }

  /** A whole group sees what `/tasks` shows, and the script may have made its words from private results. */
  get #isDiscreet(): boolean {
    return this.#scope.session.address.type === 'group' && this.#run.origin.private !== undefined;
  }

  /** Such as `Verify · 12/30 agents, 1 failed · 4 claims left`. */
  #describe(): string {
    const { phase, log, done, total, failed } = this.#progress;
    const agents = agentsDone(done, total, failed)[this.#scope.settings.get(language)];
    if (this.#isDiscreet) return agents;
    return [oneLine(phase ?? '', 80), agents, oneLine(log ?? '', 80)].filter(Boolean).join(' · ');
  }

  async #recordCall(call: Call): Promise<void> {
    const { id, resumedFrom } = this.#run;
    const phase = call.phase && oneLine(call.phase, longestNote);
    this.#progress.total++;
    this.effects.push(insertAgent(id, { ...call, label: labelOf(call), phase }));
    const earlier = resumedFrom && (await reusableResult(this.#core.store, resumedFrom, call.fingerprint));
    if (earlier) this.#reusable.push({ ...earlier, number: call.number });
  }

  async #launch(call: Call): Promise<void> {
    const { number, prompt, agentType, model, effort, isolation, schema } = call;
    const { id, changes } = await spawn(this.#core, this.#scope, {
      key: `${number}`,
      actor: this.#run.actor,
      task: prompt,
      origin: { ...this.#run.origin, byModel: true },
      name: this.#isDiscreet ? `agent ${number + 1}` : labelOf(call),
      agent: agentType,
      model,
      effort,
      isolation,
      reportTo: agentReported,
      events: schema ? [await demandStructure(schema)] : [],
    });
    this.effects.push(...changes, recordLaunch(this.#run.id, number, id, this.#scope.now));
    this.#execution.markRunning(call);
    this.#launched++;
  }
}

async function refusalOf(attempt: () => Promise<void>): Promise<string | undefined> {
  try {
    await attempt();
    return undefined;
  } catch (error) {
    if (error instanceof UserError) return error.message;
    throw error;
  }
}

const labelOf = ({ label = '', prompt }: Call): string =>
  oneLine(label) || oneLine(prompt.trimStart().slice(0, 200), 40);
