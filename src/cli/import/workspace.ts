// The persona, skills and memory files.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { dmOf } from '../../chat.ts';
import { readText, writeText } from '../../config/private-file.ts';
import type { Core } from '../../core.ts';
import { announce } from '../../features/memory/audience.ts';
import { insertNote, notesOf } from '../../features/memory/notes.ts';
import { noteLimits } from '../../features/memory/saving.ts';
import { installSkills, placeFor } from '../../features/skills/install.ts';
import { findSkills, parseSkill, skillsFolder } from '../../features/skills/skill.ts';
import { type Origin, saidBy, unknownOrigin } from '../../session/origin.ts';
import { insertSession, newChat, type Session } from '../../session/records.ts';
import { UserError } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import type { Plan } from './plan.ts';
import { at, pathIn, type Source, textsOf } from './source.ts';

const longestPersona = 8000;

export function ownerOf({ owner }: Plan): { id: string; name: string } {
  if (!owner) throw new UserError('there is no owner yet. Send /claim, and import again');
  return { id: owner, name: 'Owner' };
}

export async function dmWith({ sessions, store, clock }: Core, id: string): Promise<Session> {
  const known = await sessions.chatAt(dmOf(id));
  const chat = known ?? newChat(dmOf(id), '', clock.now());
  if (!known) await store.commit(insertSession(chat));
  return chat;
}

/** The origin of what OpenClaw's model wrote. */
export const originOf = (plan: Plan): Origin =>
  plan.isShared ? unknownOrigin : { ...saidBy(ownerOf(plan)), byModel: true };

async function planPersona(plan: Plan, workspace: string): Promise<void> {
  const files = ['IDENTITY.md', 'SOUL.md'].map((name) => join(workspace, name)).filter(existsSync);
  if (files.length === 0) return;
  await plan.bring('The persona', async () => {
    const text = (await Promise.all(files.map(readText))).join('\n\n').trim();
    const path = join(plan.config.dir, 'personas', 'openclaw.md');
    if (!text || text.length > longestPersona) throw new UserError(`it must have 1 to ${longestPersona} characters`);
    if (existsSync(path) && (await readText(path)) !== text) throw new UserError(`${path} exists already`);
    plan.add(['settings', 'persona'], 'openclaw');
    plan.files.push(() => writeText(path, text));
  });
}

async function planSkills(source: Source, plan: Plan, workspace: string): Promise<void> {
  const extra = textsOf(at(source.config, 'skills', 'load', 'extraDirs')).map((path) => pathIn(source, path));
  const roots = [join(workspace, 'skills'), join(workspace, '.agents', 'skills'), join(source.dir, 'skills'), ...extra];
  const skills = skillsFolder(plan.config);
  const places = new Set<string>();
  for (const path of (await Promise.all(roots.map((root) => findSkills(root)))).flat()) {
    await plan.bring(`The skill ${basename(dirname(path))}`, async () => {
      const { name } = parseSkill(path, (await readText(path)) ?? '');
      const isListed = !source.agent.skills || textsOf(source.agent.skills).includes(name);
      if (!isListed || at(source.config, 'skills', 'entries', name, 'enabled') === false)
        throw new UserError('it was turned off');
      const place = await placeFor(skills, name);
      if (existsSync(place) || places.has(place)) throw new UserError('another has its name');
      places.add(place);
      plan.files.push(async () => {
        const [problem] = (await installSkills(dirname(path), skills)).problems;
        if (problem) console.log(`The skill ${name} was left behind. ${problem}`);
      });
    });
  }
}

/** A note ends with a line, unless one line is longer than a note. */
function notesIn(text: string): string[] {
  const { length } = noteLimits;
  const pieces = text.trim().match(new RegExp(`[^]{1,${length}}(?=\\n|$)|[^]{1,${length}}`, 'gu')) ?? [];
  return pieces.map((piece) => piece.trim()).filter(Boolean);
}

async function planMemory(plan: Plan, workspace: string): Promise<void> {
  const days = (await readdir(join(workspace, 'memory')).catch(() => [])).sort().reverse();
  const files = ['USER.md', 'MEMORY.md', ...days.map((name) => `memory/${name}`)];
  const texts: string[] = [];
  for (const file of files.filter((name) => existsSync(join(workspace, name)))) {
    await plan.bring(`${file}, as notes in the owner's DM`, async () => {
      ownerOf(plan);
      const notes = notesIn((await readText(join(workspace, file))) ?? '');
      if (texts.length + notes.length > noteLimits.perChat * 0.8)
        throw new UserError('it would leave no room for new notes');
      // The newest notes are the ones in view, so what matters most goes last.
      texts.unshift(...notes);
    });
  }
  if (texts.length === 0) return;
  plan.records.push(async (core) => {
    const owner = ownerOf(plan);
    const { id: chatId } = await dmWith(core, owner.id);
    const common = { chatId, authors: [owner], at: core.clock.now(), origin: originOf(plan) };
    const known = new Set((await notesOf(core.store, chatId)).map(({ id }) => id));
    const notes = texts
      .map((text) => ({ ...common, id: stableId('', chatId, text, owner.id).slice(-8), text: core.mask(text) }))
      .filter(({ id }) => !known.has(id));
    const newest = notes.at(-1);
    if (newest) await core.store.commit([...notes.map(insertNote), ...(await announce(core, newest))]);
  });
}

export async function planWorkspace(source: Source, plan: Plan): Promise<void> {
  const workspace = pathIn(source, String(source.agent.workspace ?? 'workspace'));
  await planPersona(plan, workspace);
  await planSkills(source, plan, workspace);
  await planMemory(plan, workspace);
  const names = await readdir(workspace).catch(() => void plan.leaves.push(`The workspace: ${workspace} is not here`));
  const rest = names?.filter((name) => !/^(\.|(IDENTITY|SOUL|USER|MEMORY)\.md$|(skills|memory)$)/.test(name)) ?? [];
  if (rest.length > 0) plan.leaves.push(`In the workspace: ${rest.join(', ')}`);
}
