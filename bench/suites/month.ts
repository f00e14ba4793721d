import { amount, type Figure } from '../figures.ts';
import { simulateGroup } from '../month.ts';

export async function run(): Promise<Figure[]> {
  const { sent, billed, summaries, prefix } = await simulateGroup(30);
  return [
    amount('Input of a turn in a month of a busy group', sent, 'tokens', { atMost: 6000 }),
    amount('Billed, with cached input at a tenth', billed, 'tokens', { atMost: 1500 }),
    amount('The system prompt and tools in each', prefix, 'tokens'),
    amount('Summaries in that month', summaries, 'calls'),
  ];
}
