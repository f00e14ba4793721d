import { authorityTexts } from '../../authority/texts.ts';
import { placeOf } from '../../chat.ts';
import type { Core } from '../../core.ts';
import type { Command } from '../../feature.ts';
import { UserError } from '../../util/errors.ts';
import { allowPlace } from '../inbound/access.ts';
import { accessTexts as texts } from '../inbound/texts.ts';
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
