import { describe, expect, test } from 'vitest';
import { answerIn } from '../../src/adapters/terminal/cards.ts';
import { renderButtons } from '../../src/adapters/terminal/render.ts';
import { choiceTyped } from '../../src/authority/cards/card.ts';
import { platforms } from '../contract/platforms.ts';
import { call, openWorld } from '../kit/index.ts';

const long = ['staging', 'production'].map((end) => `Deploy the release that was built this morning to ${end}`);

describe.each(platforms)('on $name', ({ platform }) => {
  test('the model, the card and the audit log agree on an answer', async () => {
    const { owner, bot } = await openWorld({ platform });
    for (const [options, typed, meant] of [
      [['1', '5', '10'], '3', '3'],
      [['10', '5', '1'], '1', '1'],
      [['1', '5', '10'], 'c', '10'],
      [['Red', 'Green'], '２', 'Green'],
      [['Red', 'Green'], '0x1', '0x1'],
      [long, '2', long[1]],
    ] as const) {
      await owner.dm.asks(call('ask_user', { question: 'Which?', options }));
      await owner.dm.card('Which?').quote(typed);
      await bot.settle();
      const shown = owner.dm.texts.map((text) => text.replaceAll('\\', ''));
      expect(shown.findLast((text) => text.includes('ask_user gave'))).toContain(`answered: "${meant}"`);
      expect(shown.findLast((text) => text.includes('💬'))?.split('answered: ')[1]).toBe(meant);
      expect((await bot.rows('SELECT detail FROM audit ORDER BY id')).at(-1)).toEqual({ detail: meant });
    }
  });
});

test('buttons that begin alike are told apart at their start, and a press gives the whole option', async () => {
  const { owner } = await openWorld();
  await owner.dm.asks(call('ask_user', { question: 'Where?', options: long }));
  expect(await owner.dm.card().press(`2. ${long[1]}`)).toContain(long[1]);
  await owner.dm.sees(`answered: "${long[1]}"`, { times: 1 });
});

test('a card that 0.1.0 stored is still answered by number', () => {
  expect(choiceTyped('1', [{ id: '1', label: 'Red' }])?.label).toBe('Red');
});

test('in the terminal, a number is an option before it is a position', () => {
  const buttons = ['10', '5', '1'].map((label) => ({ label, data: label }));
  const card = { id: 'a', text: '', buttons, firstNumber: 1 };
  expect(renderButtons(card)).toBe('[10]  [5]  [1]');
  expect(answerIn('1', [card])?.button.label).toBe('1');
  expect(answerIn('3', [card])).toBeUndefined();
});
