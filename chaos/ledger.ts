// Sets what was asked for against what Errand queued, what the platform got and what the commands did.
import { existsSync, readFileSync } from 'node:fs';
import { minuteMs } from '../src/util/time.ts';
import { dmOf, owner } from '../test/cluster/fleet.ts';
import { until } from '../test/kit/until.ts';
import { keyOf, type Send, type Sends } from './sends.ts';
import { accountsOf, type Errand, marksIn, type Workload } from './workload.ts';

type Subject =
  | 'messages'
  | 'results'
  | 'approvals'
  | 'timers'
  | 'tool effects'
  | 'subtasks'
  | 'sends'
  | 'grants'
  | 'hooks'
  | 'watches'
  | 'links'
  | 'index entries';

const subjectOfOutcome: Record<NonNullable<Errand['outcome']>, Subject> = {
  report: 'results',
  ran: 'results',
  flow: 'results',
  refused: 'approvals',
  fired: 'timers',
  reminder: 'timers',
  hooked: 'hooks',
  changed: 'watches',
  linked: 'links',
};

export class Ledger {
  readonly lines = new Map<Subject, { expected: number; lost: number; repeated: number }>();
  /** Each loss and each repeat, in words. */
  readonly faults: string[] = [];
  /** Sends that the platform got again because a fault fell between the send and its receipt. */
  excusedRepeats = 0;
  /** Errands that were given up after three crashes at one step. What they left undone is not counted as lost. */
  givenUp = 0;

  enter(subject: Subject, what: string, times: number, { least = 1, most = 1 } = {}): void {
    const line = this.lines.get(subject) ?? { expected: 0, lost: 0, repeated: 0 };
    this.lines.set(subject, line);
    line.expected += most;
    line.lost += Math.max(least - times, 0);
    line.repeated += Math.max(times - most, 0);
    if (times < least || times > most) this.faults.push(`${subject}: ${what} came ${times} times, not ${most}`);
  }

  get table(): string {
    const rows = [...this.lines].map(([name, line]) => `| ${name} | ${Object.values(line).join(' | ')} |`);
    return ['| | Expected | Lost | Repeated |', '|---|---|---|---|', ...rows].join('\n');
  }
}

function tally(items: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  return counts;
}

/** Waits until nothing is missing and nothing is under way, or patience ends. Nothing may be interrupting the work. */
export async function audit(workload: Workload, sends: Sends, patienceMs: number): Promise<Ledger> {
  const { fleet } = workload;
  const isWhole = async () => [...(await count(workload, sends)).lines.values()].every(({ lost }) => lost === 0);
  const isOver = async () => fleet.platform.unconfirmed === 0 && (await fleet.isIdle()) && isWhole();
  await until(isOver, 'the last errand', patienceMs).catch(() => undefined);
  return count(workload, sends);
}

async function count(workload: Workload, sends: Sends): Promise<Ledger> {
  const { fleet, errands, effectsFile, inDoubt } = workload;
  const ledger = new Ledger();
  const queued = await sends.queued();
  const said = tally(queued.flatMap(({ room, marks }) => marks.map((mark) => `${room} ${mark}`)));
  const effects = tally(marksIn(existsSync(effectsFile) ? readFileSync(effectsFile, 'utf8') : ''));
  const closedCards = fleet.platform.seen(dmOf(owner)).filter(({ buttons }) => buttons.length === 0);
  const closed = new Set(closedCards.flatMap(({ text }) => marksIn(text)));
  const sessions = await sessionsOf(workload);
  const cutShort = new Set(sessions.filter(({ wasGivenUp }) => wasGivenUp).map(({ room }) => room));

  for (const errand of errands) {
    const { n, kind, room, card, outcome } = errand;
    const times = (mark: string, where = room.id) => said.get(`${where} ${mark}-${n}.`) ?? 0;
    const isGivenUp = cutShort.has(room.id) && !(times('ask') && times(outcome ?? 'ask'));
    const least = Number(!isGivenUp);
    ledger.givenUp += Number(isGivenUp);
    ledger.enter('messages', `ask-${n}.`, times('ask'), { least });
    if (outcome) ledger.enter(subjectOfOutcome[outcome], `${outcome}-${n}.`, times(outcome), { least });
    if (card)
      ledger.enter('approvals', `card-${n}.`, closed.has(`card-${n}.`) ? times('card', owner.id) : 0, { least });
    if (kind === 'granted') ledger.enter('grants', `the use for ask-${n}.`, times('card', owner.id) ? 0 : 1);
    if (kind === 'link') ledger.enter('links', `linked-${n}.`, times('linked', accountsOf(n)[1].id));
    if (kind === 'everyMinute') countMinutes(ledger, errand, queued);
    if (!['command', 'subtask', 'grant', 'granted'].includes(kind)) continue;
    const ran = effects.get(`effect-${n}.`) ?? 0;
    ledger.enter('tool effects', `effect-${n}.`, ran, { least: inDoubt.has(n) ? 0 : least });
  }

  const started = tally(sessions.filter(({ isChild }) => isChild).map(({ room }) => room));
  const approved = tally(errands.flatMap(({ room, children = 0 }) => Array(children).fill(room.id)));
  for (const room of new Set([...started.keys(), ...approved.keys()])) {
    const most = approved.get(room) ?? 0;
    ledger.enter('subtasks', `those of ${room}`, started.get(room) ?? 0, {
      least: cutShort.has(room) ? 0 : most,
      most,
    });
  }

  const archived = await fleet.rows<{ id: number; entries: number }>(`
    SELECT id, (SELECT count(*) FROM errand_passages WHERE log_id = chat_log.id AND part = 0) AS entries
    FROM chat_log WHERE message LIKE '%ask-%'`);
  for (const { id, entries } of archived) ledger.enter('index entries', `that of message ${id}`, entries);

  const timesQueued = tally(queued.map(keyOf));
  for (const { key, arrived, excused } of sends.arrivals(timesQueued)) {
    const times = timesQueued.get(key);
    ledger.enter('sends', key, arrived - excused, { least: times, most: times });
    ledger.excusedRepeats += excused;
  }
  return ledger;
}

/** Every minute since it was set must have its one reminder. */
function countMinutes(ledger: Ledger, { n }: Errand, queued: readonly Send[]): void {
  const minutesWith = (mark: string) =>
    queued.filter(({ marks }) => marks.includes(mark)).map(({ at }) => Math.floor(at / minuteMs));
  const [set = Infinity] = minutesWith(`ask-${n}.`);
  const fired = minutesWith(`minute-${n}.`);
  for (let minute = set + 1; minute * minuteMs < Date.now(); minute++) {
    const times = fired.filter((each) => each === minute).length;
    ledger.enter('timers', `minute-${n}. of ${new Date(minute * minuteMs).toISOString()}`, times);
  }
}

async function sessionsOf({ fleet }: Workload) {
  const rows = await fleet.rows<{ id: string; kind: string; address: string }>(
    'SELECT s.id, s.kind, root.address FROM sessions s JOIN sessions root ON root.id = s.root_id',
  );
  const givenUp = new Set(fleet.log.match(/(?<=three times at the same step of )\w+/g));
  return rows.map(({ id, kind, address }) => ({
    room: JSON.parse(address).chat as string,
    isChild: kind === 'subtask' || kind === 'workflow',
    wasGivenUp: givenUp.has(id),
  }));
}
