// The job that Errand exists for, as one dialogue that several suites play.
import { expect } from 'vitest';
import type { World } from '../kit/index.ts';
import type { Handler } from '../standins/model.ts';

export const vendorModel: Handler = ({ tools, fresh, results, model }) => {
  if (tools.includes('report_to_parent'))
    return { calls: [{ name: 'report_to_parent', input: { report: 'B costs least' } }] };
  const answers = [
    results.some(({ name, text }) => name === 'create_subtask' && text.includes('"id"')) && 'I have started on it',
    /<result>B costs least/.test(fresh) && 'Vendor B is cheapest',
    /<message[^>]*>[^<]*still there/.test(fresh) && 'Yes, still here',
    /<message[^>]*>[^<]*which model/.test(fresh) && `I am ${model}`,
  ];
  if (!/<message[^>]*>[^<]*compare these three/.test(fresh)) return answers.filter(Boolean).join(' and ') || 'NO_REPLY';
  return { calls: [{ name: 'create_subtask', input: { task: 'Compare vendors A, B and C', name: 'vendors' } }] };
};

type Cast = Pick<World, 'owner' | 'alice' | 'group'>;

export async function askAndApprove({ owner, group }: Cast): Promise<void> {
  await owner.in(group).says('@bot compare these three in the background');
  const card = await owner.dm.card('create_subtask').find();
  expect(card.text).toContain('Compare vendors A, B and C');
  await owner.dm.card('create_subtask').approve();
  await group.sees('I have started on it');
}

export async function hearTheResult({ owner, alice, group }: Cast): Promise<void> {
  await alice.in(group).says('@bot still there?');
  await group.sees('Yes, still here');
  await group.sees('Vendor B is cheapest', { times: 1 });
  await group.sees('Yes, still here', { times: 1 });
  await group.sees('I have started on it', { times: 1 });
  await group.sees('Asking the owner', { times: 1 });
  await group.neverSees(/Compare vendors|B costs least/);
  await owner.dm.sees('create_subtask', { times: 1 });
  await owner.dm.sees('Approved by Olivia', { times: 1 });
}

export async function changeTheModel({ owner, group }: Cast): Promise<void> {
  await owner.in(group).says('/session.set model local/bigger');
  await group.sees('model is now local/bigger', { times: 1 });
  await owner.in(group).says('@bot which model?');
  await group.sees('I am bigger', { times: 1 });
}
