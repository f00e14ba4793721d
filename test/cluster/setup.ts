import { expect, onTestFinished } from 'vitest';
import { freshDatabase } from '../kit/databases.ts';
import { puppet } from '../kit/puppet.ts';
import { Fleet, type FleetOptions } from './fleet.ts';

/** A fleet on a new database, with the puppet as its model. A stack trace in any log fails the test. */
export async function openFleet(options: Partial<FleetOptions> = {}): Promise<Fleet> {
  const database = 'database' in options ? options.database : await freshDatabase();
  const fleet = await Fleet.open({ model: puppet, ...options, database });
  onTestFinished(async () => {
    await fleet.close();
    expect(fleet.machines.flatMap(({ model }) => model.violations)).toEqual([]);
    expect(fleet.log).not.toMatch(/^\s+at /m);
  });
  return fleet;
}
