// One `errand start` that is killed again and again while people use it and everything round it misbehaves.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Fleet, type Machine } from '../test/cluster/fleet.ts';
import { freePort } from '../test/kit/ports.ts';
import { until } from '../test/kit/until.ts';
import type { Answer, SeenRequest } from '../test/standins/model.ts';
import { Dice } from './dice.ts';
import { Disk } from './disk.ts';
import { audit, type Ledger } from './ledger.ts';
import { Sends } from './sends.ts';
import { Weather } from './weather.ts';
import { Web } from './web.ts';
import { groupAt, oneOffKinds, Workload, workloadConfig } from './workload.ts';

const killsPerFullDisk = 40;
const spareRounds = 30;
/** If the request that a kill waits for does not come. */
const longestWaitMs = 2000;
/** A watch whose check a kill cut short is checked again after two minutes. */
const patienceMs = 180_000;
const roundsPerWatch = 8;

export class Storm {
  kills = 0;
  fullDisks = 0;
  /** What the faults caught under way. */
  readonly interrupted = { 'model calls': 0, sends: 0, 'incoming messages': 0, commands: 0, starts: 0 };
  readonly weather: Weather;
  readonly workload: Workload;
  readonly #people: Dice;
  readonly #killer: Dice;
  /** How many kills there had been when each model request was last made. */
  readonly #asked = new Map<string, number>();
  readonly #exits: string[] = [];
  #hangsEnded = 0;
  /** Hears of each model request and each send, before Errand gets its answer. */
  #onRequest?: (kind: 'model' | 'send') => void;

  private constructor(
    seed: number,
    readonly fleet: Fleet,
    readonly machine: Machine,
    readonly sends: Sends,
    readonly disk: Disk | undefined,
    readonly web: Web,
  ) {
    this.#people = new Dice(seed, 'people');
    this.#killer = new Dice(seed, 'killer');
    this.weather = new Weather(new Dice(seed, 'weather'));
    this.workload = new Workload(fleet, (n) => web.pageOf(n));
    web.follow(fleet.platform);
    this.weather.plague(fleet.platform, sends);
    machine.model.respond((request) => this.#answer(request));
    fleet.platform.onChange(() => this.#onRequest?.('send'));
  }

  /** A disk of its own needs the right to mount. */
  static async open(seed: number, { ownDisk }: { ownDisk: boolean }): Promise<Storm> {
    const web = await Web.open();
    const fleet = await Fleet.open({
      config: { ...workloadConfig.config, hooks: { port: await freePort() } },
      settings: { ...workloadConfig.settings, 'web.privateHosts': [web.host] },
      model: () => '',
    });
    const disk = ownDisk ? new Disk(join(fleet.dir, 'data')) : undefined;
    const machine = await fleet.run('start');
    return new Storm(seed, fleet, machine, await Sends.watch(fleet), disk, web);
  }

  get reloads(): number {
    return this.machine.log.match(/The config was reloaded/g)?.length ?? 0;
  }

  /** What went wrong beside the ledger: an exit, a stack trace, or a request that a stand-in refused. */
  get mishaps(): string[] {
    const { model, log } = this.machine;
    return [
      ...this.#exits,
      ...this.web.refusals,
      ...(log.match(/The config was not reloaded.*/) ?? []),
      ...this.fleet.platform.violations,
      ...model.violations,
      ...(log.match(/^.*\n\s+at .*/m) ?? []),
    ];
  }

  /** Errand's log, and every model request. */
  get evidence(): string {
    return [
      this.machine.log,
      ...[...this.#asked.keys()].map((raw) => JSON.stringify(JSON.parse(raw).messages.slice(1))),
    ].join('\n');
  }

  /** It goes on beyond `kills` until every fault has struck. */
  async run(kills: number, withWatches: boolean, onRound: (round: number) => void): Promise<Ledger> {
    const { disk, weather, workload } = this;
    workload.ask('everyMinute', groupAt(-1));
    for (const kind of oneOffKinds) workload.askAtRandom(this.#people, kind);
    const lacksFault = () => [...Object.values(weather.struck), this.reloads].includes(0);
    for (let round = 0; this.kills < kills || (lacksFault() && round < kills + spareRounds); round++) {
      if (withWatches && round % roundsPerWatch === 0) workload.askAtRandom(this.#people, 'watch');
      if (disk && round % killsPerFullDisk === 3) await this.#runOutOfRoom(disk);
      await this.#live();
      await this.#restart();
      onRound(round);
    }
    // One more kill ends whatever hangs.
    weather.isCalm = true;
    await this.#restart();
    const ledger = await audit(workload, this.sends, patienceMs);
    this.interrupted.commands = workload.inDoubt.size;
    return ledger;
  }

  async close(): Promise<void> {
    this.disk?.unmount();
    this.web.close();
    await this.fleet.close();
  }

  #answer(request: SeenRequest): Answer {
    if ((this.#asked.get(request.raw) ?? Infinity) < this.kills) this.interrupted['model calls']++;
    this.#asked.set(request.raw, this.kills);
    this.#onRequest?.('model');
    return this.weather.spoil(request.raw, this.workload.answer(request));
  }

  /** People ask for things, until the middle of a model request or of a send, or a little after one. */
  async #live(): Promise<void> {
    const moment = this.#killer.pick(['model', 'send', 'between', 'between'] as const);
    const delayMs = this.#killer.below(40);
    let requestsLeft = 1 + this.#killer.below(moment === 'between' ? 10 : 5);
    this.machine.changeSettings({ 'approvals.timeoutMinutes': 100 + this.kills });
    if (this.#killer.below(2) === 0) this.machine.signal('SIGHUP');
    for (let count = 0; count < 2; count++) {
      this.workload.askAtRandom(this.#people);
      await sleep(this.#people.below(500));
    }
    // Most lives outlast the recovery, however slow the machine. The others may take a step's last attempt.
    // A second attempt whose request hangs stays counted until the kill, so it cannot be waited for.
    const hasRecovered = async () =>
      (await this.fleet.rows('SELECT 1 FROM sessions WHERE attempts > 0')).length <=
      this.weather.struck['model hang'] - this.#hangsEnded;
    if (this.#killer.below(5) > 0) await until(hasRecovered, 'the interrupted steps to be taken', patienceMs);
    await new Promise((resolve) => {
      setTimeout(resolve, longestWaitMs);
      this.#onRequest = (kind) => {
        if ((moment !== 'between' && kind !== moment) || --requestsLeft !== 0) return;
        if (moment !== 'between') this.machine.signal('SIGKILL');
        if (moment === 'send') this.interrupted.sends++;
        if (moment === 'between') setTimeout(resolve, delayMs);
        else resolve(undefined);
      };
      for (let count = 0; count < 3; count++) this.workload.askAtRandom(this.#people);
    });
    this.#onRequest = undefined;
  }

  /** Now and then a second kill falls within the start. */
  async #restart(): Promise<void> {
    await this.#kill();
    if (this.#killer.below(8) === 0) {
      const starting = this.machine.start().catch(() => this.interrupted.starts++);
      await sleep(this.#killer.below(500));
      await Promise.all([this.#kill(), starting]);
    }
    await this.machine.start();
  }

  async #kill(): Promise<void> {
    const endGap = this.sends.gap();
    if (!this.machine.isRunning) this.#exits.push(`Errand exited by itself after ${this.kills} kills.`);
    await this.machine.end('SIGKILL');
    this.kills++;
    this.#hangsEnded = this.weather.struck['model hang'];
    this.interrupted['incoming messages'] += this.fleet.platform.unconfirmed;
    // What it had already written to a socket arrives now.
    await sleep(10);
    endGap();
  }

  /** Keeps the disk full until Errand has noticed, and has it recover by itself. Every other time it is killed too. */
  async #runOutOfRoom(disk: Disk): Promise<void> {
    const { machine, weather, fleet } = this;
    weather.isCalm = true;
    await this.#restart();
    await fleet.settle();
    const from = machine.log.length;
    disk.fill();
    // SQLite goes on for as long as its log file has room to reuse.
    const hasNoticed = () => {
      if (fleet.platform.unconfirmed === 0) this.workload.askAtRandom(this.#people);
      return machine.log.includes('Is the disk full?', from);
    };
    await until(hasNoticed, () => `word of the full disk:\n${machine.log.slice(from)}`, patienceMs);
    if (this.fullDisks++ % 2 === 0) await this.#restart();
    await sleep(1000);
    disk.free();
    await until(() => fleet.platform.unconfirmed === 0, 'Errand to take messages again', patienceMs);
    weather.isCalm = false;
  }
}
