import { placeOf } from '../base/chat.ts';
import { UserError } from '../base/errors.ts';
import type { Core } from '../core.ts';
import type { Command } from '../feature.ts';
import { allowPlace } from '../gateway/access.ts';
import { accessTexts as texts } from '../texts/access.ts';
import { authorityTexts } from '../texts/authority.ts';
import { readId } from './people.ts';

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
