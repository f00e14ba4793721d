import { holderOf } from '../../authority/grants/command.ts';
import { getGrant, lastingGrantsBefore, revokeGrant } from '../../authority/grants/grants.ts';
import { describeNeed } from '../../authority/grants/needs.ts';
import type { Core } from '../../core.ts';
import type { Handled } from '../../feature.ts';
import { allTools } from '../../session/toolbox.ts';
import { NotFound, named, sessionNamed } from '../lookup.ts';
import { type Cursor, rowsToRead, toPage } from '../paging.ts';
import { owner } from '../places.ts';
import type { GrantLine, Page } from '../shapes.ts';

const revoked = { en: 'Revoked. Such calls ask again from now on.', zh: '已撤销。此类调用今后会重新询问。' };

export async function listGrants(core: Core, { before, id }: Cursor): Promise<Page<GrantLine>> {
  const grants = await lastingGrantsBefore(core.store, { createdAt: before, id }, rowsToRead);
  const { items, next } = toPage(grants, (grant) => [grant.createdAt, grant.id]);
  const lines = items.map(async (grant) => ({
    id: grant.id,
    allows: describeNeed(grant.need, allTools(core.features)),
    holder: await holderOf(core, grant),
    chat: await sessionNamed(core, grant.rootId),
    giver: named(grant.giver),
    createdAt: grant.createdAt,
  }));
  return { items: await Promise.all(lines), next };
}

export async function revoke(core: Core, id: string): Promise<Handled> {
  const grant = await getGrant(core.store, id);
  if (!grant) throw new NotFound(id);
  return { reply: revoked, changes: revokeGrant(grant, owner, core.clock.now()) };
}
