// A tool whose result only the owner may read.
import * as z from 'zod';
import { tool } from '../../src/session/tool.ts';

export const secret = 'the code is 4711';
export const peek = tool({
  name: 'peek',
  description: 'Reads.',
  input: z.object({}),
  risk: 'owner',
  nature: 'reads',
  run: () => ({ result: secret }),
});
