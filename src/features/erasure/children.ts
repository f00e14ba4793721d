// Decides which of a chat's subtasks and workflows an erasure deletes.
import type { Core } from '../../core.ts';
import type { Actor } from '../../session/actor.ts';
import { contextOrigin, passagesOf } from '../../session/context.ts';
import type { Session } from '../../session/records.ts';
import { selectWork, type WorkRow, workFromRow } from '../../session/work.ts';
import { programOf } from '../workflow/records.ts';
import type { Scrubber } from './scrub.ts';

const select = selectWork();

export const actsFor = ({ people }: Actor, accounts: readonly string[]): boolean =>
  people.length > 0 && people.every(({ id }) => accounts.includes(id));

interface Children {
  going: Session[];
  /** Those that must go too, but are still working for someone else. */
  staying: Session[];
  /** Her phrases that those hold. */
  phrases: string[];
}

/** Whether this session, or one under it, is still at work. */
export async function isWorking({ sessions, store }: Core, id: string): Promise<boolean> {
  const tree = await sessions.subtree(id);
  const rows = await store.all<WorkRow>(select`WHERE w.root_id = ${tree[0]?.rootId ?? ''} AND w.status = 'active'`);
  return rows.some((row) => tree.some((session) => session.id === row.runs_in));
}

async function phrasesIn({ sessions, store }: Core, session: Session, scrubber: Scrubber): Promise<string[]> {
  const program = session.kind === 'workflow' ? await programOf(store, session.id) : undefined;
  const state = await sessions.stateOf(session);
  const passages = scrubber.hasVoice(contextOrigin(state)) ? passagesOf(state) : [];
  const texts = [...Object.values(program ?? {}), ...passages.map(({ text }) => text)];
  return texts.flatMap((text) => scrubber.echoes.foundIn(text ?? ''));
}

/** A child goes if it is hers, repeats her words, or is a fork, which reads the journal that is being erased. */
export async function sortChildren(
  core: Core,
  chat: Session,
  scrubber: Scrubber,
  isHers: (actor: Actor) => boolean,
): Promise<Children> {
  const work = (await core.store.all<WorkRow>(select`WHERE w.root_id = ${chat.id}`)).map(workFromRow);
  const sorted: Children = { going: [], staying: [], phrases: [] };
  for (const child of await core.sessions.children(chat.id)) {
    const tree = await core.sessions.subtree(child.id);
    const own = work.filter(({ runsIn }) => tree.some(({ id }) => id === runsIn));
    const phrases = (await Promise.all(tree.map((each) => phrasesIn(core, each, scrubber)))).flat();
    if (phrases.length === 0 && child.base?.session !== chat.id && !own.every(({ actor }) => isHers(actor))) continue;
    const isNeeded = own.some(({ status, actor }) => status === 'active' && !isHers(actor));
    sorted[isNeeded ? 'staying' : 'going'].push(child);
    if (isNeeded) sorted.phrases = [...new Set([...sorted.phrases, ...phrases])];
  }
  return sorted;
}
