import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { helpCommand } from './help.ts';
import { sessionCommands } from './session.ts';
import { stopCommand } from './stop.ts';

/** The commands that belong to no other feature. */
export function commandsFeature(core: Core): Feature {
  return { name: 'commands', commands: [helpCommand(core), stopCommand(core), ...sessionCommands(core)] };
}
