// Refusals whose status or words point to the wrong cure.
import { expect, test } from 'vitest';
import { inTurn, refusal, withStandIn } from './setup.ts';

test.for([
  [403, 'unsupported_country_region_territory', 'region'],
  [400, 'User location is not supported for the API use.', 'region'],
  [403, 'This model is not available in your region.', 'region'],
  [400, 'No models loaded. Please load a model.', 'has not loaded'],
  [404, 'No endpoints found matching your data policy', 'privacy settings'],
] as const)('%i "%s" gets its own cure, and no retry', async ([status, words, cure]) => {
  const { ask, server } = await withStandIn(() => refusal(status, words));
  await expect(ask()).rejects.toThrow(cure);
  expect(server.requests).toHaveLength(1);
});

test.for([413, 429])("a %i for more than a minute's allowance is an overflow, whose limit is kept", async (status) => {
  const message = 'Request too large for test on tokens per min (TPM): Limit 30000, Requested 34238.';
  const { ask, models } = await withStandIn(() => ({
    status,
    body: { error: { message, code: 'rate_limit_exceeded' } },
  }));
  await expect(ask()).rejects.toMatchObject({ failure: 'overflow' });
  expect(models.factsOf('local/test').contextTokens).toBe(30_000);
});

const error = { message: "missing properties: 'city'", code: 'tool_use_failed', failed_generation: 'rate limit' };

test.for([{ status: 400, body: { error } }, { events: [{ error }] }])(
  'a call that the server refuses is explained to the model, twice at most (%#)',
  async (refused) => {
    const { ask, server } = await withStandIn(inTurn(refused, 'Mended', refused, refused, refused));
    expect((await ask()).message.text).toBe('Mended');
    expect(server.requests[1].fresh).toMatch(/refused your tool call.*missing properties: 'city'/);
    await expect(ask()).rejects.toThrow('keeps writing tool calls');
  },
);
