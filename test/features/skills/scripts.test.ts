import { chmodSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { noCards, use } from '../../kit/index.ts';
import { lacksSandbox, openShell } from '../shell/kit.ts';

const skill = '---\ndescription: For tea.\n---\nRun `{baseDir}/pour.sh`.';
const script = '#!/bin/sh\necho poured';

test.skipIf(lacksSandbox)(
  "a skill's scripts run in place, and nothing else of the config is seen or changed",
  async () => {
    const world = await openShell({
      config: noCards,
      files: { 'skills/tea/SKILL.md': skill, 'skills/tea/pour.sh': script, 'skills/tea/.env': 'KEY=hidden' },
    });
    const { bash, bot, dm, dir, configDir, configFile, model } = world;
    const tea = join(configDir, 'skills/tea');
    chmodSync(join(tea, 'pour.sh'), 0o700);
    mkdirSync(join(dir, 'elsewhere'));
    writeFileSync(join(dir, 'elsewhere/SKILL.md'), skill);
    writeFileSync(join(dir, 'elsewhere/pour.sh'), script, { mode: 0o700 });
    symlinkSync(join(dir, 'elsewhere'), join(configDir, 'skills/linked'));
    await bot.advance(2000);

    for (const name of ['tea', 'linked']) {
      await use(world, dm, 'read_skill', { name });
      const [, command] = /Run `(.*)`/.exec(model.requests.at(-1).messages.at(-1).content);
      expect(await bash(command)).toContain('poured');
    }
    expect(await bash(`touch ${tea}/new`)).toContain('Read-only');
    expect(await bash(`cat ${tea}/.env`)).not.toContain('hidden');
    expect(await bash(`cat ${configFile}`)).toContain('No such file');
  },
);
