import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { answerCommands } from './answer.ts';
import { helpCommand } from './help.ts';
import { historyCommands, historyHandlers } from './history.ts';
import { levelCommand } from './level.ts';
import { modelCommand } from './model.ts';
import { muteCommands, muteHandlers, pauseWhileMuted } from './mute.ts';
import { placeCommands } from './places.ts';
import { retryCommand, retryHandler } from './retry.ts';
import { sessionCommands } from './session.ts';
import { statusCommands, type UsageLine } from './status.ts';
import { stopCommand, stopRestHandler } from './stop.ts';

/** The commands that belong to no other feature. */
export function commandsFeature(core: Core, usageLine: UsageLine): Feature {
  return {
    name: 'commands',
    commands: [
      helpCommand(core),
      ...statusCommands(core, usageLine),
      stopCommand(core),
      ...historyCommands(core),
      retryCommand(core),
      ...muteCommands(core),
      ...answerCommands(core),
      ...placeCommands(core),
      levelCommand(core),
      modelCommand(core),
      ...sessionCommands(core),
    ],
    handlers: [...historyHandlers(core), retryHandler(core), ...muteHandlers, stopRestHandler(core)],
    beforeModel: pauseWhileMuted,
  };
}
