// The built-in types are in the description of `create_subtask`, which never changes. Whatever differs is a note.

import type { Core } from '../../core.ts';
import { type Framed, notice } from '../../session/frame.ts';
import { variable } from '../../session/history.ts';
import { noOrigin } from '../../session/origin.ts';
import type { Effect, Scope } from '../../session/scope.ts';
import { type Described, linesWithin } from '../../util/listing.ts';
import { shorten } from '../../util/strings.ts';
import { builtInAgents, offeredAgents } from './catalogue.ts';
import type { Agent } from './file.ts';

function toolsOf({ tools, disallowedTools, permissionMode }: Agent): string {
  const allowed = tools ? tools.join(', ') || 'no tools' : permissionMode === 'plan' ? '' : 'all tools';
  const except = disallowedTools?.length && `not ${disallowedTools.join(', ')}`;
  return [permissionMode === 'plan' && 'read-only', allowed, except].filter(Boolean).join('; ');
}

const noteBytes = 180;

const described = (agent: Agent): Described => ({
  name: `${agent.name} (${toolsOf(agent)})`,
  description: agent.description,
});

const changesNote = (changed: readonly Agent[], gone: readonly string[]): Framed =>
  notice(
    'agents',
    [
      ...(changed.length > 0
        ? ['More agents for create_subtask:', ...linesWithin(changed.map(described), noteBytes)]
        : []),
      ...(gone.length > 0 ? [`Agent types that are not available: ${shorten(gone.join(', '), noteBytes)}`] : []),
    ].join('\n'),
  );

export async function agentChoices(core: Core, scope: Scope): Promise<Described[]> {
  const agents = (await offeredAgents(core, scope)).map(described);
  return agents.map(({ name, description }) => ({ name: `create_subtask agent ${name}`, description }));
}

const rosterLine = (agent: Agent): string => `${agent.name} (${toolsOf(agent)}): ${agent.description}`;

/** Each type's line, by its name. */
type Roster = Readonly<Record<string, string>>;

const topic = 'agents';
const told = variable<Roster>('subtask.roster');

const rosterOf = (agents: readonly Agent[]): Roster =>
  Object.fromEntries(agents.map((agent) => [agent.name, rosterLine(agent)]));

export const builtInRoster = (core: Core): Roster => rosterOf(builtInAgents(core));

export async function rosterNote(core: Core, scope: Scope): Promise<Effect[]> {
  const { state } = scope;
  // Compaction and /undo take the earlier notes away.
  const known = (state.shown[topic] && told.get(state)) || builtInRoster(core);
  const agents = await offeredAgents(core, scope);
  const current = rosterOf(agents);
  const changed = agents.filter(({ name }) => known[name] !== current[name]);
  const gone = Object.keys(known).filter((name) => !Object.hasOwn(current, name));
  if (changed.length + gone.length === 0) return [];
  return [{ type: 'note', topic, text: changesNote(changed, gone), origin: noOrigin }, told.set(current)];
}
