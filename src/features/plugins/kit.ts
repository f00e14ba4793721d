// What a plugin is handed. It imports nothing of Errand's at run time, so it works wherever its file lies, and never
// meets a second copy of a class.

import * as z from 'zod';
import { DeliveryError } from '../../adapters/adapter.ts';
import { choice, list, number, text, toggle } from '../../config/settings/value-types.ts';
import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { actionNamed } from '../../session/actions.ts';
import { frame, notice } from '../../session/frame.ts';
import { variableAt } from '../../session/history.ts';
import { noOrigin, saidBy } from '../../session/origin.ts';
import { timedOut, tool } from '../../session/tool.ts';
import { guarded, sql } from '../../store/database.ts';
import type { Awaitable } from '../../util/async.ts';
import { UserError } from '../../util/errors.ts';
import { inBoth } from '../../util/text.ts';

export const kit = {
  z,
  tool,
  timedOut,
  types: { toggle, text, list, number, choice },
  sql,
  guarded,
  frame,
  notice,
  noOrigin,
  saidBy,
  variable: variableAt,
  defineAction: actionNamed,
  errandKind: actionNamed,
  inBoth,
  UserError,
  DeliveryError,
};

export type PluginKit = Readonly<typeof kit & { core: Core }>;

/** In a plugin, `errands` is another name for `handlers`, as `errandKind` is for `defineAction`. */
export type PluginFeature = Feature & { readonly errands?: Feature['handlers'] };

/** A plugin's default export. It is called once in each process, before the database is ready. */
export type Plugin = (kit: PluginKit) => Awaitable<PluginFeature>;
