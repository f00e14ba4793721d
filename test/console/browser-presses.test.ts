import { describe, expect, test } from 'vitest';
import type { OpenCard } from '../../src/console/shapes.ts';
import { call, until } from '../kit/index.ts';
import { chromiumSuite, lacksChromium, openPage, sees, visit, write } from './browser.ts';
import { openConsole } from './kit.ts';

async function openWithCards() {
  const world = await openConsole();
  const raise = async (seat, task: string) => {
    await seat.says(`@bot ${call('create_subtask', { task })}`);
    await until(async () => JSON.stringify(await world.api.list('/cards')).includes(task), 'the card');
  };
  for (const task of ['first', 'second', 'third']) await raise(world.owner.in(world.group), task);
  const page = await openPage(world.api);
  await visit(page, 'Approvals');
  const approve = page.getByRole('button', { name: 'Approve', exact: true });
  /** Puts the pointer on the first Approve, once that takes presses. */
  const aim = () =>
    approve
      .first()
      .click({ trial: true })
      .then(() => approve.first().hover());
  /** Presses where the pointer is, in the very moment that the list has this many cards. */
  const pressAt = async (cards: number) => {
    const { x, y, width, height } = await approve.first().boundingBox();
    const pressing = await page.evaluateHandle(
      ([cards, x, y]) => ({
        hit: new Promise((resolve) => {
          const observer = new MutationObserver(() => {
            if (document.querySelectorAll('.ticket').length !== cards) return;
            observer.disconnect();
            const target = document.elementFromPoint(x, y) as HTMLElement;
            target.click();
            resolve(target.textContent);
          });
          observer.observe(document.body, { childList: true, subtree: true });
        }),
      }),
      [cards, x + width / 2, y + height / 2],
    );
    return () => pressing.evaluate(({ hit }) => hit);
  };
  return { ...world, page, approve, aim, pressAt };
}

describe.skipIf(lacksChromium)(chromiumSuite, () => {
  test('a press does not count on a card that has just slid under the pointer', async () => {
    const { api, page, bot, approve, aim, pressAt } = await openWithCards();
    await aim();
    const onAnswerElsewhere = await pressAt(2);
    const oldest = (await api.list<OpenCard>('/cards')).at(-1);
    await api.post(`/cards/${oldest?.id}/answer`, { choice: 'deny' });
    expect(await onAnswerElsewhere()).toBe('Approve');
    await aim();
    expect(await api.list('/cards')).toHaveLength(2);

    const onDeparture = await pressAt(1);
    await approve.first().click();
    expect(await onDeparture()).toBe('Approve');
    await aim();
    // A slow double click, and a key that is still held down.
    await page.mouse.down({ clickCount: 2 });
    await page.mouse.up({ clickCount: 2 });
    await page.getByRole('heading', { level: 1 }).click();
    await page.keyboard.down('Enter');
    await approve.focus();
    await page.keyboard.down('Enter');
    await page.keyboard.up('Enter');
    await aim();
    await bot.settle();
    expect(await api.list('/cards')).toHaveLength(1);

    await approve.press('Enter');
    await sees(page, 'Nothing is waiting');
  });

  test('a message whose answer was lost is handled once when it is sent again', async () => {
    const { api, bot, model } = await openConsole();
    const page = await openPage(api, { expectedErrors: /ERR_FAILED/ });
    await visit(page, 'Chat');
    await page.route('**/say', (route) => route.fetch().then(() => route.abort()), { times: 1 });
    await write(page, 'hello');

    await until(async () => (await page.getByRole('textbox').inputValue()) === 'hello', 'the words to come back');
    await page.getByRole('textbox').press('Enter');
    await sees(page, 'not done again');
    await bot.settle();
    expect(model.requests).toHaveLength(1);

    await write(page, 'hello');
    await until(() => model.requests.length === 2, 'the same words, said anew, to be answered');
  });
});
