import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { openWorld } from '../kit/index.ts';

const page = readFileSync(new URL('../../docs/permissions.md', import.meta.url), 'utf8');
const recipes = [...page.matchAll(/```yaml\n(.*?)```/gs)].map(([, yaml]) => parse(yaml));

test.each([
  ['family', 0, 'alice', /owner's approval:.*create_subtask/, []],
  ['team', 1, 'trusted', /for you:.*create_subtask.*write_file.*\nWith the owner's approval:.*bash/, []],
  [
    'public server',
    2,
    'owner',
    /for you:.*write_file.*\nWith the owner's approval:.*create_subtask/,
    ['bash', 'monitor'],
  ],
])('the recipe for a %s does what the manual says', async (_, index, who, rights, withheld) => {
  const { authority, settings } = recipes[index];
  const world = await openWorld({ config: { authority }, settings });
  const answer = await world[who].in(world.group).asks('/whoami');
  expect(answer).toMatch(rights);
  for (const tool of withheld) expect(answer).not.toContain(tool);
  expect(world.bot.logs.filter((line) => line.includes('matches no'))).toEqual([]);
});
