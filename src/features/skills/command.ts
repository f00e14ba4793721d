import type { Command } from '../../feature.ts';
import { oneLine } from '../../util/strings.ts';
import { lines, type Text } from '../../util/text.ts';
import type { Skill } from './skill.ts';

const texts = {
  help: { en: 'The skills that I have', zh: '查看我拥有的技能' },
  none: {
    en: 'I have no skills. The owner can add some with "errand add-skill".',
    zh: '我还没有技能。主人可以用 "errand add-skill" 添加。',
  },
  heading: (count: number): Text => ({ en: `Skills: ${count}`, zh: `技能：${count} 个` }),
};

/** Anyone may ask, since the model would tell them the same. */
export function skillsCommand(offered: () => Promise<readonly Skill[]>): Command {
  return {
    name: 'skills',
    help: texts.help,
    risk: 'safe',
    async run() {
      const rows = (await offered()).map(({ name, description }) => `• ${name}: ${oneLine(description, 120)}`);
      return { reply: rows.length > 0 ? lines(texts.heading(rows.length), ...rows) : texts.none };
    },
  };
}
