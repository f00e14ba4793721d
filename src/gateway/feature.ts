import { placeOf } from '../chat.ts';
import type { Feature } from '../feature.ts';
import { forgetBefore } from '../session/outbox.ts';
import { sessionSettings } from '../session/settings.ts';
import { stopHandler } from '../session/stop.ts';
import { dayMs } from '../util/time.ts';
import { access, accessTables, movePlace } from './inbound/access.ts';
import { forgetSeen, seenTables } from './inbound/seen.ts';
import { ambientTable, noteAmbient, triggerSettings } from './inbound/trigger.ts';
import { replies } from './outbound/replies.ts';
import { chatPrompt } from './prompts.ts';

/** Longer than a card can stay open. */
const keepDeliveriesMs = 31 * dayMs;

/** What makes a session a chat: messages come in through a window, and replies go out through it. */
export const chatFeature: Feature = {
  name: 'chat',
  schema: [[seenTables, accessTables, ambientTable].join(';\n')],
  settings: [...sessionSettings, access, ...triggerSettings],
  handlers: [stopHandler],
  ...replies,
  prompt: ({ session }) => (session.parentId ? undefined : chatPrompt(session.address)),
  taking: (_, inputs) => noteAmbient(inputs),
  moved: (from, to) => [movePlace(placeOf(from) ?? '', placeOf(to) ?? '')],
  tidy: (now) => [forgetSeen(now), ...forgetBefore(now - keepDeliveriesMs)],
};
