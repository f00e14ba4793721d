// Each parser gets texts in which a few pieces repeat. It may refuse them, but must not crash or slow down unduly.
import { createContext, runInContext } from 'node:vm';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readApproval } from '../../src/authority/cards/card.ts';
import { readNeed } from '../../src/authority/grants/needs.ts';
import { matchesPattern, wordsOfCommand } from '../../src/authority/grants/patterns.ts';
import { parseFrontMatter } from '../../src/config/front-matter.ts';
import { list } from '../../src/config/settings/value-types.ts';
import { splitFacts } from '../../src/features/context/facts.ts';
import { namedPeriods, parseTime } from '../../src/features/memory/search/dates.ts';
import { readCommand } from '../../src/gateway/commands/run.ts';
import { extractCalls } from '../../src/model/compatible/text-calls.ts';
import { ThinkSplitter } from '../../src/model/compatible/think.ts';
import { readInterval, readTime } from '../../src/schedule/times.ts';
import { frame } from '../../src/session/frame.ts';
import { partsIn, render } from '../../src/session/parts.ts';
import { splitTools } from '../../src/subtask/agents/file.ts';
import { durationMs } from '../../src/util/duration.ts';
import { UserError } from '../../src/util/errors.ts';
import { runs, soup } from './kit.ts';

const tools = ['command', 'path', 'host'].map((pattern) => ({ name: pattern, grant: { pattern } }));
const times = 'in 1 20 1.5 m h 天 every 2030-03-10 02:30 .0 Z +08:00 may'.split(' ');
const shell = `git log * ** / ../ a ' " # { } , [ ] ( ) *a **/ *. www. :80 {a,b} {1..9} \\`.split(' ');
const calls =
  `<tool_call> </tool_call> <function=a> </function> <parameter=a> </parameter> <arg_key> </arg_key> <arg_value>
  </arg_value> [TOOL_CALLS] [ARGS] {"name": "a" [ a \` \`\`\` ~~~ <think> </think> <function_calls>`.split(/\s+/);
const yaml = ['---', '\n', '\n', '\n  ', 'description: ', 'name:', 'user:', 'a', '- ', '#', '|', '<!--', '-->', '"'];
const tags = [
  '<',
  '</',
  '>',
  'message',
  '<notice',
  '<quote>',
  '</quote>',
  ' id="',
  '"',
  'from=',
  '&',
  'amp;',
  'lt;',
  'a',
];

function splitThoughts(text: string) {
  const splitter = new ThinkSplitter();
  splitter.add(text);
  splitter.end();
}

type Parser = [name: string, words: string[], parse: (text: string) => unknown, longest?: number];

/** The last number is the longest text that can reach the parser, where something else limits it. */
const parsers: Parser[] = [
  ['a command', ['/', 'session', '.', 'a', '@bot'], (text) => readCommand({ text })],
  ['an answer to a card', ['approve', 'deny', 'always', 'task', '批准', 'no'], readApproval],
  ['a list', ['a', ',', '"', '[', ']'], list.parse],
  ['a duration', times, durationMs],
  ['an interval', times, readInterval],
  ['a time', times, (text) => readTime('until', text, 'UTC', 0)],
  ['a time to search from', times, (text) => [namedPeriods(text, 'UTC', 0), parseTime(text, 'UTC')]],
  ['a need', ['command(', 'path(', 'host(', 'tool:', ...shell], (text) => readNeed(text, tools), 1000],
  ['a shell command', shell, wordsOfCommand],
  ['a command under a grant', shell, (value) => matchesPattern({ type: 'command', value }, 'git *a*a*b *')],
  ['a path under a grant', shell, (value) => matchesPattern({ type: 'file', value }, '**/*a*/**/*a*b'), 4096],
  ['a path pattern', shell, (text) => matchesPattern({ type: 'file', value: 'a'.repeat(200) }, text || 'a'), 1000],
  ['a call in text', calls, (text) => extractCalls(text, [{ name: 'a', parameters: {} }])],
  ["a call's arguments in text", calls, (text) => extractCalls(`<function=a>${text}`, [{ name: 'a', parameters: {} }])],
  ['what stands before a call', calls, (text) => extractCalls(`${text}<tool_call>`, [])],
  ['thoughts', calls, splitThoughts],
  ['facts', ['FACT', ' ', '-', 'a:', 'a', '*', '>', ':'], (text) => splitFacts(`${text}\nFACT a:${text}`)],
  ['a file with front matter', yaml, (text) => parseFrontMatter('a skill', 'a.md', text)],
  ['front matter', yaml, (text) => parseFrontMatter('a skill', 'a.md', `---\ndescription: ${text}\n---\n`), 19_000],
  ['a list of tools', ['Read', '(', ')', ',', 'a'], splitTools],
  ['framed text', tags, (text) => render(partsIn(frame('message', {}, text)))],
  ["a plugin's frames", tags, (text) => render(partsIn(text))],
];

const context = createContext();

/** Processor time, since the machine may be busy. The script's timeout can stop even a regular expression. */
function millisecondsOf(parse: Parser[2], text: string): number {
  const before = process.cpuUsage();
  try {
    runInContext('parse(text)', Object.assign(context, { parse, text }), { timeout: 3000 });
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  }
  return process.cpuUsage(before).user / 1000;
}

test.for(parsers)('%s is read in time that grows with its length', ([, words, parse, longest = 65_536]) => {
  const word = fc.constantFrom(...words, ' ', '\n', '\u200b');
  const glued = fc.noBias(fc.array(word, { minLength: 1, maxLength: 2 })).map((each) => each.join(''));
  const piece = fc.oneof({ weight: 4, arbitrary: glued }, { weight: 1, arbitrary: soup(words, 3) });
  const edge = fc.oneof(fc.constant(''), piece);
  const property = fc.property(edge, piece, edge, (head, repeated, tail) => {
    const textOf = (length: number) => head + ''.padEnd(length, repeated) + tail;
    const fastest = (length: number) => Math.min(...[1, 2, 3].map(() => millisecondsOf(parse, textOf(length))));
    for (const length of [longest / 8, longest]) {
      if (millisecondsOf(parse, textOf(length)) < 100) continue;
      // Eight times the text takes 64 times as long where time grows with the square.
      expect(fastest(length)).toBeLessThan(100 + 24 * fastest(length / 8));
    }
  });
  fc.assert(property, { ...runs(15), endOnFailure: true });
});
