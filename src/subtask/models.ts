// Which model a new subtask gets.

import { opus, unalias } from '../config/known-providers.ts';
import type { Core } from '../core.ts';
import { splitModel } from '../model/models.ts';
import type { Scope } from '../session/scope.ts';
import { model } from '../session/settings.ts';
import type { Agent } from './agents/file.ts';
import { subtaskModel } from './settings.ts';

type Services = Pick<Core, 'config' | 'models'>;

const aboveOpus = /^claude-(fable|mythos)-/;

/** It differs from the setting while a fallback is answering. */
export const modelInUse = ({ state, settings }: Pick<Scope, 'state' | 'settings'>): string =>
  state.last?.model ?? settings.get(model);

/** The model that a call names, or nothing if it leaves the choice or asks to inherit. */
export function namedModel(services: Services, typed: string | undefined): string | undefined {
  const name = typed?.trim();
  return !name || name.toLowerCase() === 'inherit' ? undefined : unalias(services, name);
}

function inherited({ models }: Services, parent: Pick<Scope, 'state' | 'settings'>, agentName: string): string {
  const current = modelInUse(parent);
  const { providerId, modelId } = splitModel(current);
  const capped = agentName === 'explore' && models.providers[providerId]?.type === 'anthropic';
  return capped && aboveOpus.test(modelId) ? `${providerId}/${opus}` : current;
}

/** Throws a `UserError` if the choice is malformed or its provider is unknown. */
export function chooseModel(
  services: Services,
  parent: Pick<Scope, 'state' | 'settings'>,
  agent: Pick<Agent, 'name' | 'model'>,
  called: string | undefined,
): string {
  const wanted = called?.trim() || agent.model || parent.settings.get(subtaskModel);
  const named = namedModel(services, wanted);
  const unmappedInFile = !called?.trim() && !named?.includes('/');
  if (!named || unmappedInFile) return inherited(services, parent, agent.name);
  services.models.check(named);
  return named;
}
