import { expect, test } from 'vitest';
import { UserError } from '../../src/util/errors.ts';
import { createLog } from '../../src/util/logger.ts';
import { nearest } from '../../src/util/nearest.ts';

const secret = 'pass"word\\1';

function logAt(level) {
  const lines = [];
  const mask = (text) => text.replaceAll(secret, '***');
  return { lines, log: createLog({ level, mask, write: (line) => lines.push(line.replace(/^\S+Z /, '')) }) };
}

test('an entry is one readable line, at or above the level', () => {
  const { log, lines } = logAt('INFO');
  log.debug('Hidden.');
  log.info('Connected.', { platform: 'telegram', title: 'Two words', tries: 2, none: undefined });
  log.warn('Failed.', { error: new Error('fetch failed', { cause: new Error('refused') }) });
  expect(lines).toEqual([
    'INFO  Connected. platform=telegram title="Two words" tries=2',
    'WARN  Failed. error="fetch failed: refused"',
  ]);
  expect(() => logAt('loud')).toThrow('one of debug, info, warn, error, silent');
});

test('secrets are masked, also where quoting would disguise them', () => {
  const { log, lines } = logAt('info');
  log.error(`Sent ${secret}`, { nested: { list: [secret] }, error: new Error(secret) });
  expect(lines[0]).toMatch(/^ERROR Sent \*\*\* nested={"list":\["\*\*\*"\]} error=\*\*\*\n {4}at /);
});

test('logged text can neither add a line nor steer the terminal', () => {
  const { log, lines } = logAt('info');
  const circle = {};
  circle.self = circle;
  log.error('a\nERROR b\x1b[2J\r\u202e', { name: '\x9b', circle, error: new UserError('x\n    at y') });
  expect(lines).toEqual([
    String.raw`ERROR a\nERROR b\u001b[2J\u000d\u202e name=\u009b circle=[circular] error="x\n    at y"`,
  ]);
});

test.each([
  ['prot', 'port'],
  ['DATADIR', 'dataDir'],
  ['x', undefined],
  ['banana', undefined],
])('the word nearest to %s is %s', (word, wanted) => {
  expect(nearest(word, ['host', 'port', 'dataDir', 'id'])).toBe(wanted);
});
