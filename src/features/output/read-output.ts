import { open } from 'node:fs/promises';
import * as z from 'zod';
import type { Permission } from '../../authority/authority.ts';
import { type Requirement, riskOfRank } from '../../authority/decide.ts';
import type { Risk } from '../../config/config.ts';
import type { Core } from '../../core.ts';
import { passagesOf } from '../../session/context.ts';
import { type Origin, storedOrigin } from '../../session/origin.ts';
import type { Scope } from '../../session/scope.ts';
import { contextTokens } from '../../session/settings.ts';
import { type Tool, tool } from '../../session/tool.ts';
import { sql } from '../../store/database.ts';
import { UserError } from '../../util/errors.ts';

// Reads one page of a file that may be very large and still growing.

/** How far a page's edge may move to get past a character or a secret. */
const margin = 4096;

export interface Page {
  text: string;
  start: number;
  end: number;
  size: number;
}

/** The first place from `at` that is inside neither a character nor a secret: half a secret would not be masked. */
function cleanEdge(bytes: Buffer, at: number, mask: (text: string) => string): number {
  const masked = (from: number, to: number): string => mask(bytes.toString('utf8', Math.max(from, 0), to));
  const whole = masked(at - margin, at + margin);
  for (let edge = at; edge < Math.min(at + margin, bytes.length); edge++) {
    if (masked(at - margin, edge) + masked(edge, at + margin) === whole) return edge;
  }
  return Math.min(at + margin, bytes.length);
}

/** A negative offset counts from the end. */
export async function readPage(
  path: string,
  offset: number,
  length: number,
  mask: (text: string) => string,
): Promise<Page> {
  const file = await open(path);
  try {
    const { size } = await file.stat();
    const wanted = offset < 0 ? Math.max(size + offset, 0) : Math.min(offset, size);
    const base = Math.max(wanted - margin, 0);
    const buffer = Buffer.alloc(Math.min(length + 2 * margin, size - base));
    const bytes = buffer.subarray(0, (await file.read(buffer, 0, buffer.length, base)).bytesRead);
    const start = cleanEdge(bytes, wanted - base, mask);
    const end = cleanEdge(bytes, Math.max(wanted - base + length, start), mask);
    return { text: bytes.toString('utf8', start, end), start: base + start, end: base + end, size };
  } finally {
    await file.close();
  }
}

const prompts = {
  page: (text: string, start: number, end: number, size: number): string =>
    `${text}\n\n[Bytes ${start} to ${end} of ${size}. ${end < size ? `Go on with offset ${end}.` : 'That is the end so far.'}]`,
  unknown: 'There is no such output here. Give a path exactly as a result or notice gave it.',
  gone: 'That output has not been written yet, or has been deleted.',
  denied: 'Refused: the config forbids the tool that made this output.',
};

/** The most that one result may hold: about a quarter of a small model's context. */
export const pageBytes = ({ settings }: Scope): number => Math.min(32_000, settings.get(contextTokens));

/** Reading does nothing new, so an owner is not asked to confirm each page. */
const riskFor = ({ rank, confirm }: Requirement): Risk => (confirm ? 'owner' : riskOfRank(rank));

/** The rest of a private result that this turn or subtask was allowed to have takes no second card. */
function wasHandedOver({ session, state }: Scope, path: string): boolean {
  const history = state.history.slice(session.parentId ? 0 : state.turnStarts.at(-1));
  return passagesOf({ ...state, history }).some(
    ({ text, origin, ownWords }) => origin.private && !ownWords && text.includes(path),
  );
}

export function readOutput(core: Core): Tool {
  /** Reading a file needs the rights that the call which made it would need today, and those that its text needs. */
  async function lookUp(path: string, { session }: Scope): Promise<{ risk: Risk; origin: Origin }> {
    const row = await core.store.get<{ need: string; origin: string | null }>(
      sql`SELECT need, origin FROM outputs WHERE session_id = ${session.id} AND path = ${path}`,
    );
    if (!row) throw new UserError(prompts.unknown);
    const requirement = core.authority.requirementOf(JSON.parse(row.need) as Permission);
    if (requirement.denied) throw new UserError(prompts.denied);
    const origin = storedOrigin(row.origin);
    return { risk: riskFor({ ...requirement, rank: Math.max(requirement.rank, origin.private?.rank ?? 0) }), origin };
  }

  return tool({
    name: 'read_output',
    description:
      'Read a page of an output file that a result or notice named. offset is in bytes; a negative one counts from the end.',
    group: { name: 'output', summary: 'read long output' },
    input: z.object({ path: z.string().trim(), offset: z.coerce.number().int().optional() }),
    risk: 'safe',
    readOnly: true,
    repeatable: true,
    concurrent: true,
    nature: 'reads',
    grant: { words: { en: 'read a saved result', zh: '读取保存的结果' } },
    intent: ({ path }, scope) => (wasHandedOver(scope, path) ? { nature: 'steers' } : {}),
    check: async ({ path }, scope) => void (await lookUp(path, scope)),
    riskOf: async ({ path }, scope) => (await lookUp(path, scope)).risk,
    async run({ path, offset = 0 }, scope) {
      const origin = (await core.refreshOutput(path)) ?? (await lookUp(path, scope)).origin;
      const { text, start, end, size } = await readPage(path, offset, pageBytes(scope), core.mask).catch((error) => {
        throw error.code === 'ENOENT' ? new UserError(prompts.gone) : error;
      });
      return { result: prompts.page(text, start, end, size), origin };
    },
  });
}
