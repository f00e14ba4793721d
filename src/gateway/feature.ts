import { placeOf } from '../chat.ts';
import type { Feature } from '../feature.ts';
import { forgetBefore } from '../session/outbox.ts';
import { sessionSettings } from '../session/settings.ts';
import { stopHandler } from '../session/stop.ts';
import { dayMs } from '../util/time.ts';
import { access, accessTables, movePlace } from './inbound/access.ts';
import { noteAmbient } from './inbound/intake.ts';
import { forgetSeen, seenTables } from './inbound/seen.ts';
import { ambientTable, triggerSettings } from './inbound/trigger.ts';
import { replies } from './outbound/replies.ts';
import { chatPrompt } from './prompts.ts';

/** Receipts are kept for longer than a card can stay open, because an answer is matched to its card by them. */
const keepDeliveriesMs = 31 * dayMs;

/** Makes a session a chat, which takes a platform's messages and sends its replies there. */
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
