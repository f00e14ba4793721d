// What the recorder and the tests that open its recordings must agree on.

/** Always the same moment, so that no stored card has expired. */
export const recordedAt = Date.UTC(2100, 0, 1);
export const recordedDataDir = '/tmp/errand-release';
export const recordedConfig = { shell: { sandbox: 'off' } };

const pieces = `history reminder cron loop question clear ownerCard memberCard muted worktree subtask fork grant
  workflow job toolCall modelCall attachment unsent`.split(/\s+/);

/** A group for each piece of work. */
export const groupsOf = ({ groupAt }) =>
  Object.fromEntries(pieces.map((name, index) => [name, groupAt(`${300_100 + index}`, `The ${name} room`)]));
