// Keeps a record of when a command can write in its workspace, from which the authors of instruction files are told.
import type { Core } from '../../core.ts';
import type { Origin } from '../../session/origin.ts';
import type { Change } from '../../store/store.ts';
import { systemClock } from '../../util/clock.ts';
import { messageOf } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { judgeInstructions } from '../workspace/authorship.ts';
import type { Workspace } from '../workspace/paths.ts';
import { addVoices, homeKeyOf, keyOf, setCommandEnd } from '../workspace/writers.ts';
import type { Opener } from './handle.ts';

/** The record runs out by itself after a crash, but only once the watchdog has killed the command. */
const leaseMs = 60_000;
const renewEveryMs = 15_000;
/** The processes of a command that was killed may take a moment to go. */
const dyingMs = 1000;

export function recordingWrites(core: Core, workspace: Workspace, { voices }: Origin, open: Opener): Opener {
  const { config, store, log } = core;
  const warn = (error: unknown): void => log.warn(`A command could not be recorded: ${messageOf(error)}`);
  return async (lifeMs) => {
    const deadline = systemClock.now() + lifeMs;
    const id = randomId();
    const key = await keyOf(config, workspace.root);
    // It is compared with the times of files, which go by the system's clock.
    const endsIn = (ms: number): Change[] => setCommandEnd(id, key, systemClock.now(), ms);
    await judgeInstructions(core, workspace);
    await store.commit([...addVoices(await homeKeyOf(config, workspace.root), voices), ...endsIn(lifeMs + leaseMs)]);
    const handle = await open(deadline - systemClock.now()).catch(async (error) => {
      await store.commit(endsIn(0)).catch(warn);
      throw error;
    });
    const renewal = setInterval(() => store.commit(endsIn(leaseMs)).catch(warn), renewEveryMs);
    const ended = handle.ended.then(async (end) => {
      clearInterval(renewal);
      await judgeInstructions(core, workspace)
        .then(() => store.commit(endsIn(end.ok === undefined ? dyingMs : 0)))
        .catch(warn);
      return end;
    });
    return { ...handle, ended };
  };
}
