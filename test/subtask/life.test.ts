// Plays seeded runs of events through the transition function, against a small model of the mail and the parent.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { askedForMore, emptyTally, type Life, type LifeEvent, transition } from '../../src/subtask/life.ts';

const actor = { people: [{ id: 'telegram:1', name: 'Olivia' }] };
const idleMs = 1000;
const endings = {
  done: { outcome: 'done', text: 'result' },
  failed: { outcome: 'failed', reason: { en: 'boom', zh: 'boom' } },
  detached: { outcome: 'detached' },
};

class Simulation {
  life: Life = { status: 'active', run: 1, asked: 0, tally: emptyTally };
  now = 0;
  turn = undefined;
  work = [];
  unread = [{ source: 'task', joins: 'same', actor }];
  /** Stops that have been sent, and have not arrived yet. */
  stops = [];
  reported = [];
  isExpiryArmed = false;

  send(event: LifeEvent) {
    const before = structuredClone(this.life);
    const { now, turn, work, unread } = this;
    const situation = { now, turn, work, unread, detached: [], maxSteps: 50, idleMs };
    const [after, effects] = transition(this.life, event, situation);
    expect(this.life).toEqual(before);
    this.life = after;
    for (const effect of effects) {
      if (effect.do === 'abort' || effect.do === 'skipTurn') this.turn = undefined;
      if (effect.do === 'checkExpiry') this.isExpiryArmed = true;
      if (effect.do === 'beginRun') this.isExpiryArmed = false;
      if (effect.do === 'stopJobs') this.work = work.filter(({ kind }) => kind !== 'job');
      if (effect.do === 'expire') {
        expect([turn, work, unread]).toEqual([undefined, [], []]);
        expect(now).toBeGreaterThanOrEqual(before.endedAt + idleMs);
      }
      if (effect.do !== 'endRun') continue;
      this.reported.push(before.run);
      this.work = [];
      if (effect.outcome.status === 'completed') expect(work.filter(({ kind }) => kind !== 'job')).toEqual([]);
      if (event.type !== 'stopRequested' && unread.some(({ source }) => source === 'follow-up'))
        expect(after.status).toBe('active');
    }
    // Every run but the one under way has been reported, once and in order.
    const ended = after.status === 'active' ? after.run - 1 : after.run;
    expect(this.reported).toEqual(Array.from({ length: ended }, (_, index) => index + 1));
    if (after.status !== 'active') expect([after.tally, this.isExpiryArmed]).toEqual([undefined, true]);
    if (before.status === 'gone') expect(after.status).toBe('gone');
  }

  endTurn(ending) {
    const { turn } = this;
    this.turn = undefined;
    if (turn) this.send({ type: 'turnEnded', turn, ending, reported: false });
  }

  moves = {
    openTurn: () => {
      if (this.turn || this.unread.length === 0) return;
      const inputs = this.unread.splice(0);
      this.turn = { inputs, actor, usage: { input: 1, output: 1 }, calls: 0, steps: 1, refused: [], lastText: '' };
      this.send({ type: 'turnOpened', inputs });
    },
    reply: () => this.endTurn(endings.done),
    fail: () => this.endTurn(endings.failed),
    detach: () => this.unread.length > 0 && this.endTurn(endings.detached),
    followUp: () => {
      if (this.life.status === 'gone') return;
      this.life = askedForMore(this.life);
      this.isExpiryArmed = false;
      this.unread.push({ source: 'follow-up', joins: 'same', actor });
    },
    fireTimer: () => this.unread.push({ source: 'schedule', joins: 'none', actor }),
    startJob: () => this.turn && this.work.push({ id: 'job', kind: 'job' }),
    startChild: () => this.turn && this.work.push({ id: 'child', kind: 'subtask' }),
    endWork: () => this.work.shift() && this.send({ type: 'workEnded' }),
    sendStop: () => this.stops.push({ run: this.life.run, asked: this.life.asked }),
    receiveStop: () => {
      const request = this.stops.shift();
      if (!request) return;
      const wasAskedSince = this.life.asked > request.asked + 1;
      const isStale = this.life.run > request.run + 1;
      const before = this.life;
      this.send({ type: 'stopRequested', request });
      if (isStale) expect(this.life).toEqual(before);
      if (before.run === request.run && before.asked === request.asked) expect(this.life.status).not.toBe('active');
      if (wasAskedSince && this.unread.some(({ source }) => source === 'follow-up') && before.status === 'active')
        expect(this.life.status).toBe('active');
    },
    endJobWait: () => this.send({ type: 'jobWaitOver' }),
    wait: () => {
      this.now += idleMs / 2;
      this.send({ type: 'expiryDue' });
    },
  };
}

test('whatever happens in whatever order, each run is reported once and an idle subtask expires', () => {
  const move = fc.constantFrom(...Object.keys(new Simulation().moves));
  const reached = new Set();
  fc.assert(
    fc.property(fc.array(move, { maxLength: 60, size: 'max' }), (names) => {
      const simulation = new Simulation();
      const { moves } = simulation;
      for (const name of names) {
        moves[name]();
        reached.add(simulation.life.status);
      }
      while (simulation.work.length > 0) moves.endWork();
      for (const name of ['reply', 'openTurn', 'reply', 'wait', 'wait']) moves[name]();
      expect(simulation.life.status).toBe('gone');
    }),
    { seed: 20260, numRuns: 300 },
  );
  expect([...reached].sort()).toEqual(['active', 'completed', 'error', 'gone', 'stopped']);
});
