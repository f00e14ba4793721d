import { expect, test } from 'vitest';
import { openWorld } from '../kit/index.ts';

/** A feature that throws on hearing "poison", for as long as `nextError` gives one. */
const allergic = (nextError: () => Error | undefined) => () => ({
  name: 'allergic',
  heard({ message }) {
    const error = message.text === 'poison' && nextError();
    if (error) throw error;
    return undefined;
  },
});

test('a message that can never be handled is reported, and holds up no other', async () => {
  const features = [allergic(() => new TypeError('a bug'))];
  const { owner, platform } = await openWorld({ features, expectedErrors: /could not be handled/ });
  platform.say(owner.account, owner.dm.room, 'poison');
  await owner.dm.says('next');
  await owner.dm.sees('You said: next', { times: 1 });
  await owner.dm.sees('could not take this message in', { times: 1 });
  expect(platform.unconfirmed).toBe(0);
});

test('a message that meets a full disk is taken in later', async () => {
  const errors = [Object.assign(new Error('ENOSPC'), { syscall: 'write' })];
  const { owner } = await openWorld({ features: [allergic(() => errors.pop())], expectedErrors: /ENOSPC/ });
  expect(await owner.dm.asks('poison')).toBe('You said: poison');
});
