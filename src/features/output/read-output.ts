import * as z from 'zod';
import type { Need } from '../../authority/authority.ts';
import { type Requirement, riskOfRank } from '../../authority/decide.ts';
import type { Risk } from '../../config/config.ts';
import type { Core } from '../../core.ts';
import type { Scope } from '../../session/hooks.ts';
import { contextTokens } from '../../session/settings.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { sql } from '../../store/database.ts';
import { UserError } from '../../util/errors.ts';
import { readPage } from './page.ts';
import { outputPrompts as prompts } from './prompts.ts';

/** The most that one result may hold: about a quarter of a small model's context. */
export const pageBytes = ({ settings }: Scope): number => Math.min(32_000, settings.get(contextTokens));

/** Reading does nothing new, so an owner is not asked to confirm each page. */
const riskFor = ({ rank, confirm }: Requirement): Risk => (confirm ? 'owner' : riskOfRank(rank));

export function readOutput(core: Core): Tool {
  /** What the call that made the file would need today. */
  async function requirementFor(path: string, { session }: Scope): Promise<Requirement> {
    const row = await core.store.get<{ need: string }>(
      sql`SELECT need FROM outputs WHERE session_id = ${session.id} AND path = ${path}`,
    );
    if (!row) throw new UserError(prompts.unknown);
    const requirement = core.authority.requirementOf(JSON.parse(row.need) as Need);
    if (requirement.denied) throw new UserError(prompts.denied);
    return requirement;
  }

  return tool({
    name: 'read_output',
    description: prompts.read,
    group: prompts.group,
    input: z.object({ path: z.string().trim(), offset: z.coerce.number().int().optional() }),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    concurrent: true,
    check: async ({ path }, scope) => void (await requirementFor(path, scope)),
    riskOf: async ({ path }, scope) => riskFor(await requirementFor(path, scope)),
    async run({ path, offset = 0 }, scope) {
      for (const feature of core.features) await feature.readingOutput?.(path);
      const { text, start, end, size } = await readPage(path, offset, pageBytes(scope), core.mask).catch((error) => {
        throw error.code === 'ENOENT' ? new UserError(prompts.gone) : error;
      });
      return { result: prompts.page(text, start, end, size) };
    },
  });
}
