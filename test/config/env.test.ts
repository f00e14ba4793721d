import { expect, test } from 'vitest';
import { parseEnv } from '../../src/config/env.ts';

test.each([
  ['KEY=ab#cd', 'ab#cd'],
  ['KEY=#ab##', '#ab##'],
  ["export KEY = a'#b # note#1\r", "a'#b"],
  ['KEY=abcd # note', 'abcd'],
  ['KEY= # note', ''],
  ['KEY="a#b #c"#note', 'a#b #c'],
  ["KEY='a#\n#b' # note", 'a#\n#b'],
  ['## KEY=old\n#KEY=older\nKEY=new', 'new'],
])('in .env, %j gives %j', async (line, value) => {
  expect(await parseEnv(`${line}\nNEXT=1`)).toEqual({ KEY: value, NEXT: '1' });
});
