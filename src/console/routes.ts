// What lies behind the door: the page, the metrics, the MCP endpoint and the JSON API. Each route of the API reads its
// input, and calls one view or one operation.

import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { type Context, Hono } from 'hono';
import { streamSSE } from 'hono/streaming';
import * as z from 'zod';
import { changeSetting, resetSettings } from '../authority/setting-changes/change.ts';
import { packageRoot } from '../config/location.ts';
import { layers } from '../config/settings/setting.ts';
import type { Core } from '../core.ts';
import type { Handled } from '../feature.ts';
import { noteLimits } from '../features/memory/saving.ts';
import { controls } from '../schedule/editing.ts';
import { commitDecision } from '../store/store.ts';
import { UserError } from '../util/errors.ts';
import { oneLine } from '../util/strings.ts';
import { inBoth, languages, type Text } from '../util/text.ts';
import { explain, masked } from './answers.ts';
import { bodyOf } from './body.ts';
import { edited, streamEvents } from './events.ts';
import { once, requestId } from './idempotency.ts';
import { uploadLimit } from './limits.ts';
import { NotFound } from './lookup.ts';
import { type Cursor, cursorPattern, readCursor } from './paging.ts';
import { type Place, places } from './places.ts';
import { createSetupApi } from './setup/routes.ts';
import type { Done, WindowName } from './shapes.ts';
import { answerCard, listAudit, listCards } from './views/cards.ts';
import { listChats } from './views/chats.ts';
import { listGrants, revoke } from './views/grants.ts';
import { editNote, eraseNote, listNotes } from './views/notes.ts';
import { listPeople, setLevel } from './views/people.ts';
import { changeSchedule, deleteSchedule, listSchedules, steerSchedule } from './views/schedules.ts';
import { listSessions, readChart, showSession } from './views/sessions.ts';
import { editorAt, showSettings } from './views/settings.ts';
import {
  dismissDeadLetter,
  dismissDelivery,
  retryDeadLetter,
  retryDelivery,
  showHealth,
  showMetrics,
  showOverview,
} from './views/status.ts';
import { clearChat, deleteSession, followUp, listTasks, stopWork } from './views/tasks.ts';
import { readTimeline } from './views/timeline.ts';
import { usageReader } from './views/usage.ts';
import { fileOf, press, say, showWindow } from './views/windows.ts';
import type { Windows } from './windows.ts';

const texts = {
  badCursor: {
    en: 'The cursor must be the "next" of an earlier page.',
    zh: 'cursor 必须是前一页给出的 “next”。',
  },
  noRoute: (request: string): Text => ({
    en: `There is no route for ${request}. docs/api.md lists them.`,
    zh: `没有 ${request} 这个接口，接口列表见 docs/api.md。`,
  }),
};

const id = z.string().min(1).max(200);
const words = z.string().trim().min(1).max(32_000);
const settingAt = { session: id.optional(), layer: z.enum(layers), key: id };

const language = z.enum(languages).optional();
const saying = { as: id.optional(), replyTo: id.optional(), id: id.optional(), language };
const file = z.strictObject({ name: z.string().min(1).max(255), mediaType: id.optional(), data: z.base64() });

const bodies = {
  none: z.strictObject({}),
  stop: z.strictObject({ turn: z.boolean().default(false) }),
  edit: z.strictObject({ prompt: words.optional(), when: words.optional(), until: words.optional() }),
  followUp: z.strictObject({ message: words }),
  answer: z.strictObject({ choice: id, text: words.optional(), language }),
  note: z.strictObject({ text: words.max(noteLimits.length) }),
  level: z.strictObject({ person: id, level: z.literal([-1, 0, 1, 2, 'reset']), place: id.optional() }),
  set: z.strictObject({ ...settingAt, value: z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]) }),
  reset: z.strictObject(settingAt),
  say: z.strictObject({ ...saying, text: words }),
  upload: z.strictObject({
    ...saying,
    text: z.literal('').or(words).default(''),
    files: z.array(file).min(1).max(uploadLimit.files),
  }),
  press: z.strictObject({ line: id, data: id, as: id.optional(), language }),
};

type Outcome = Handled & Pick<Done, 'refused'>;

/** Marks an action that is idempotent by nature, and so needs no record of its idempotency key. */
const repeatable = { repeatable: true };

function cursorOf({ req }: Context): Cursor {
  const cursor = req.query('cursor');
  if (cursor && !cursorPattern.test(cursor)) throw new UserError(texts.badCursor);
  return readCursor(cursor);
}

function placeNamed(name: string): Place {
  if (!Object.hasOwn(places, name)) throw new NotFound(name);
  return places[name as WindowName];
}

function createApi(core: Core, windows: Windows): Hono {
  const api = new Hono();
  const idOf = ({ req }: Context): string => req.param('id') ?? '';
  const view = (path: string, read: (context: Context, id: string) => Promise<unknown>): void =>
    void api.get(path, async (context) => masked(core, await read(context, idOf(context))));
  const act = <Body>(
    path: string,
    schema: z.ZodType<Body>,
    decide: (body: Body, id: string, request?: string) => Promise<Outcome>,
    { repeatable = false } = {},
  ): void =>
    void api.post(path, async (context) => {
      const body = await bodyOf(context, schema);
      const key = context.req.header('idempotency-key');
      const request = key && !repeatable ? requestId(key, context.req.path, body) : undefined;
      const decideNow = (): Promise<Outcome> => decide(body, idOf(context), request);
      const { reply = '', refused } = await commitDecision(core.store, async () => {
        const handled: Outcome = await (request ? once(core, request, decideNow) : decideNow());
        return { ...handled, changes: [...(handled.changes ?? []), edited(null)] };
      });
      const done: Done = { reply: inBoth(typeof reply === 'object' && 'text' in reply ? reply.text : reply), refused };
      return masked(core, done);
    });

  api.get('/events', (context) =>
    // Hono answers a HEAD with this route too, and would leave its stream open for ever.
    context.req.method === 'HEAD'
      ? context.body(null)
      : streamSSE(context, (stream) => streamEvents(core.store, stream)),
  );
  view('/overview', () => showOverview(core));

  view('/sessions', (context) => listSessions(core, cursorOf(context), context.req.query('parent')));
  view('/chats', ({ req }) => listChats(core, req.query('search')?.trim() ?? '', req.query('type') === 'group'));
  view('/sessions/:id', (_, id) => showSession(core, id));
  view('/sessions/:id/timeline', (context, id) => readTimeline(core, id, cursorOf(context)));
  view('/sessions/:id/chart', (_, id) => readChart(core, id));
  act('/sessions/:id/follow-up', bodies.followUp, ({ message }, id) => followUp(core, id, message));
  act('/sessions/:id/clear', bodies.none, (_, id) => clearChat(core, id));
  act('/sessions/:id/delete', bodies.none, (_, id) => deleteSession(core, id));

  view('/tasks', () => listTasks(core));
  act('/tasks/:id/stop', bodies.stop, ({ turn }, id) => stopWork(core, id, turn), repeatable);

  view('/cards', () => listCards(core));
  act('/cards/:id/answer', bodies.answer, (given, id) => answerCard(core, id, given));
  view('/grants', (context) => listGrants(core, cursorOf(context)));
  act('/grants/:id/revoke', bodies.none, (_, id) => revoke(core, id));
  view('/audit', (context) => listAudit(core, cursorOf(context)));

  view('/schedules', (context) => listSchedules(core, cursorOf(context)));
  for (const control of controls)
    act(`/schedules/:id/${control}`, bodies.none, (_, id) => steerSchedule(core, id, control));
  act('/schedules/:id/edit', bodies.edit, (edit, id) => changeSchedule(core, id, edit));
  act('/schedules/:id/delete', bodies.none, (_, id) => deleteSchedule(core, id));

  view('/notes', (context) => listNotes(core, cursorOf(context), context.req.query('search') ?? ''));
  act('/notes/:id/edit', bodies.note, ({ text }, id) => editNote(core, id, text));
  act('/notes/:id/erase', bodies.none, (_, id) => eraseNote(core, id));

  view('/people', ({ req }) => listPeople(core, req.query('cursor') ?? '', req.query('search')?.trim() ?? ''));
  act('/people/level', bodies.level, ({ person, level, place }) => setLevel(core, person, level, place), repeatable);

  view('/settings', ({ req }) => showSettings(core, req.query('session')));
  act(
    '/settings/set',
    bodies.set,
    async ({ session, layer, key, value }) => changeSetting(core, await editorAt(core, layer, session), key, value),
    repeatable,
  );
  act(
    '/settings/reset',
    bodies.reset,
    async ({ session, layer, key }) => resetSettings(core, await editorAt(core, layer, session), key),
    repeatable,
  );

  view('/usage', usageReader(core));
  view('/health', () => showHealth(core));
  act('/deliveries/:id/retry', bodies.none, (_, id) => retryDelivery(core, id));
  act('/deliveries/:id/dismiss', bodies.none, (_, id) => dismissDelivery(core, id));
  act('/dead-letters/:id/retry', bodies.none, (_, id) => retryDeadLetter(core, id));
  act('/dead-letters/:id/dismiss', bodies.none, (_, id) => dismissDeadLetter(core, id));

  view('/windows/:id', (context, name) => showWindow(core, windows, placeNamed(name), cursorOf(context)));
  act('/windows/:id/say', bodies.say, (said, name, id) => say(core, windows, placeNamed(name), { id, ...said }));
  act('/windows/:id/upload', bodies.upload, (said, name, id) => say(core, windows, placeNamed(name), { id, ...said }));
  act('/windows/:id/press', bodies.press, (pressing, name) => press(core, windows, placeNamed(name), pressing));
  api.get('/windows/:id/files/:line', async (context) => {
    const bytes = await fileOf(core, placeNamed(idOf(context)), context.req.param('line'));
    return context.body(bytes, 200, { 'content-type': 'application/octet-stream' });
  });
  return api;
}

export function createRoutes(core: Core, windows: Windows): Hono {
  const refusal = (status: number, error: Text | string): Response => masked(core, { error: inBoth(error) }, status);
  const app = new Hono();

  app.route('/api/setup', createSetupApi(core));
  app.route('/api', createApi(core, windows));
  app.get('/metrics', async (context) =>
    context.body(core.mask(await showMetrics(core)), 200, { 'content-type': 'text/plain; version=0.0.4' }),
  );
  app.post('/mcp', async ({ req }) => (await import('./mcp.ts')).answerMcp(core, req.raw));
  app.all('/mcp', (context) => context.body(null, 405, { allow: 'POST' }));
  app.on('GET', ['/', '/assets/:file'], serveStatic({ root: join(packageRoot, 'dist/console/web') }));

  app.notFound(({ req }) => refusal(404, texts.noRoute(oneLine(`${req.method} ${req.path}`))));
  app.onError((thrown, { req }) => {
    // The caller hung up, which is no fault of Errand's.
    if (req.raw.signal.aborted) return new Response(null, { status: 400 });
    const { status, error } = explain(core, thrown);
    return refusal(status, error);
  });
  return app;
}
