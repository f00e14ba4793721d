import { authorityTexts } from '../../authority/texts.ts';
import { placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Command } from '../../feature.ts';
import { UserError } from '../../util/errors.ts';
import type { Text } from '../../util/text.ts';
import { allowPlace } from '../inbound/access.ts';
import { readId } from './people.ts';

const texts = {
  allow: { en: 'Let me work in this group', zh: '允许我在这个群工作' },
  disallow: { en: 'Turn me off in this group', zh: '在这个群停用我' },
  allowed: (place: string): Text => ({ en: `I now work in ${place}.`, zh: `我现在会在 ${place} 工作。` }),
  nowDisallowed: (place: string): Text => ({
    en: `I am turned off in ${place} until /allow. Timers stay quiet; /stop all ends the background work.`,
    zh: `我已在 ${place} 停用，直到 /allow 为止。定时任务不再触发；后台工作可用 /stop all 结束。`,
  }),
  whichGroup: (command: string): Text => ({
    en: `Send /${command} in the group, or name it as in /${command} telegram:-100123. People are let in with /level.`,
    zh: `请在群里发送 /${command}，或指明群，如 /${command} telegram:-100123。添加个人请用 /level。`,
  }),
};

export function placeCommands(core: Core): Command[] {
  return (['allow', 'disallow'] as const).map((name) => ({
    name,
    usage: '[GROUP]',
    help: texts[name],
    risk: 'owner',
    run(args, { person, chat: { address } }) {
      const place = args ? readId(core, args, address.platform) : placeOf(address);
      if (!place) throw new UserError(texts.whichGroup(name));
      // Whoever a threshold lets do this in their own group has no say over other groups.
      if (place !== placeOf(address) && !core.authority.isOwner(person))
        throw new UserError(authorityTexts.ownerOnly(`/${name} ${place}`));
      const allowed = name === 'allow';
      return {
        reply: allowed ? texts.allowed(place) : texts.nowDisallowed(place),
        changes: [allowPlace(place, allowed)],
      };
    },
  }));
}
