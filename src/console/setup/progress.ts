import { isLocal } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { hasOwnerOn } from '../../gateway/inbound/claims.ts';
import { selectSessions } from '../../session/records.ts';
import { model } from '../../session/settings.ts';
import { platformHealth } from '../health.ts';
import type { Progress } from './shapes.ts';

/** The playground has a few groups of its own, which do not count. */
const groupsRead = 20;

export async function showProgress(core: Core): Promise<Progress> {
  const { settings, sessions, platforms } = core;
  const answered = await sessions.select(selectSessions`
    WHERE s.chat_key IS NOT NULL AND s.place IS NOT NULL
      AND EXISTS (SELECT 1 FROM usage u WHERE u.root_id = s.id)
      AND NOT EXISTS (SELECT 1 FROM outbox o WHERE o.chat_key = s.chat_key)
    LIMIT ${groupsRead}`);
  return {
    model: settings.global.get(model),
    platforms: platformHealth(core).map((health) => ({
      ...health,
      hasOwner: hasOwnerOn(core, health.platform),
      claimCode: platforms.connections.find(({ adapter }) => adapter.platform === health.platform)?.claimCode?.(),
    })),
    answeredIn: answered.find(({ address }) => !isLocal(address.platform))?.name,
  };
}
