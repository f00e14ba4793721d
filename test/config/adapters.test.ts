import { expect, test } from 'vitest';
import { checkConfig } from '../../src/config/config.ts';
import { faultIn, offers, sectionWith } from '../../src/config/platform-setups.ts';

test.each([
  ['matrix:@name:example.org', true],
  ['Matrix:@name:example.org:8448', true],
  ['slack:U012AB', true],
  ['matrix:@name', false],
  ['onebot:@name', false],
  ['telegram:@name', false],
  ['telegram:-100', false],
])('the owner %s is accepted: %s', (id, isAccepted) => {
  expect('config' in checkConfig({ owners: [id] })).toBe(isAccepted);
});

test.each(offers)('$label: its questions are plain data, and their answers make a config', (offer) => {
  expect(JSON.parse(JSON.stringify(offer))).toEqual(offer);
  const answers = offer.questions.map((question) => {
    const answer = question.usual ?? question.form?.example ?? 'a-secret';
    expect(faultIn(question, answer)).toBeUndefined();
    return [question.key, answer];
  });
  const section = sectionWith(checkConfig({}).config, offer, Object.fromEntries(answers));
  expect(checkConfig({ adapters: { [offer.adapter]: section } }).config.adapters[offer.adapter]).toEqual(section);
});
