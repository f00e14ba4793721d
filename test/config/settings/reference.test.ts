import { expect, test } from 'vitest';
import { openWorld } from '../../kit/index.ts';
import { reference } from './reference.ts';

test('docs/reference.md is current. If it is not, run: npm run reference', async () => {
  const { bot } = await openWorld({ config: { search: { type: 'searxng', baseUrl: 'http://127.0.0.1:9' } } });
  await expect(reference(bot.core)).toMatchFileSnapshot('../../../docs/reference.md', 'run: npm run reference');
});
