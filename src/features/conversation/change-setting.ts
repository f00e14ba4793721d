// Lets people change a setting in plain words, with the rights that `/session.set` would give them.

import * as z from 'zod';
import { ownerRank, riskOfRank } from '../../authority/decide.ts';
import {
  changeSetting,
  checkSetting,
  type Editor,
  findSetting,
  rankToChange,
} from '../../authority/setting-changes/change.ts';
import { permissionMode } from '../../authority/settings.ts';
import { layers } from '../../config/settings/setting.ts';
import type { Core } from '../../core.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import { persona } from '../context/persona.ts';
import { selfGroup } from './group.ts';

const input = z.object({
  key: z.string().trim().min(1),
  value: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]),
  at: z.enum(layers).optional(),
});
type Change = z.infer<typeof input>;

const changesApprovals = {
  en: 'This changes which calls need an approval.',
  zh: '这会改变哪些调用需要审批。',
};

const notYetInForce =
  'Calls in this turn still get the old value. If one needs the new, ask the person to say "go on".';

export function changeSettingTool(core: Core): Tool {
  /** The participant with the most rights. The gate asks that person if any other, or any voice, lacks them. */
  async function editorOf({ at = 'session' }: Change, { session, actor }: CallScope): Promise<Editor> {
    const ranks = await Promise.all(actor.people.map((person) => core.authority.rankOf(person, session.address)));
    const highest = actor.people[ranks.indexOf(Math.max(...ranks))];
    return { people: highest ? [highest] : [], session, layer: at };
  }

  return tool({
    name: 'change_setting',
    description:
      'Change a setting of this chat, such as language (en, zh), timezone, model or persona. read_help lists them. at: a wider layer than this chat.',
    group: selfGroup,
    input,
    risk: 'safe',
    grant: { words: { en: 'change a setting', zh: '修改设置' } },
    needsPerson: true,
    repeatable: true,
    offered: ({ session }) => session.kind === 'chat',
    async pin(change, scope) {
      const { setting } = await checkSetting(core, await editorOf(change, scope), change.key, change.value);
      return { ...change, key: setting.key };
    },
    intent: ({ key }) => ({ target: { type: 'name', value: key }, instructs: key === persona.key }),
    // The owner's own settings include the guards, so she confirms what a model makes of her words.
    async riskOf(change, scope) {
      const editor = await editorOf(change, scope);
      const rank = rankToChange(core, await findSetting(core, editor, change.key), editor.layer);
      return rank === ownerRank ? 'dangerous' : riskOfRank(rank);
    },
    caution: ({ key, value }) =>
      key === permissionMode.key && value !== 'plan' ? { text: changesApprovals, alwaysAsk: true } : undefined,
    async run(change, scope) {
      const { reply, changes } = await changeSetting(core, await editorOf(change, scope), change.key, change.value);
      return { result: `${reply.en}\n${notYetInForce}`, effects: changes };
    },
  });
}
