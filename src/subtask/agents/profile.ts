// What a subtask keeps of its agent type, so that a later change to the file does not reach it.

import { essentialTools } from '../../authority/essential-tools.ts';
import { variable } from '../../session/history.ts';
import type { Tool } from '../../session/tool.ts';
import { matchesGlob } from '../../util/glob.ts';
import type { Agent } from './file.ts';

type Profile = Pick<Agent, 'name' | 'prompt' | 'tools' | 'disallowedTools' | 'agents' | 'permissionMode'>;

export const profile = variable<Profile>('subtask.agent');

export function profileOf({ name, prompt, tools, disallowedTools, agents, permissionMode }: Agent): Profile {
  return { name, prompt, tools, disallowedTools, agents, permissionMode };
}

function listed(name: string, list: readonly string[]): boolean {
  const globs = list.filter((item) => item.includes('*'));
  return list.includes(name) || matchesGlob(name, globs);
}

export function permits({ tools, disallowedTools = [], permissionMode }: Profile, { name, readOnly }: Tool): boolean {
  if (essentialTools.includes(name)) return true;
  if (permissionMode === 'plan' && !readOnly) return false;
  return (!tools || listed(name, tools)) && !listed(name, disallowedTools);
}
