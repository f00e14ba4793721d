// A view must cost the same however much is stored, and a console that nobody opens next to nothing.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { callConsole, findConsole } from '../../src/console/client.ts';
import type { OpenCard, Page, WindowView } from '../../src/console/shapes.ts';
import { call, puppet } from '../../test/kit/puppet.ts';
import { until } from '../../test/kit/until.ts';
import { amount, type Figure, median, ratio, timed } from '../figures.ts';
import { owner, type Rig, withRig } from '../rig.ts';

/** Even the small store fills a page of each view. */
const sizes = {
  small: { sessions: 200, messages: 200, skills: 20 },
  large: { sessions: 10_000, messages: 100_000, skills: 200 },
};
type Size = typeof sizes.small;

const started = (rig: Rig) => until(() => rig.log.includes('Errand is running'), 'the start');

/** Plays a little of everything in the console's own chat, for `multiply` to copy. Gives that chat's id. */
async function play(rig: Rig): Promise<string> {
  const window = () => callConsole<WindowView>(rig.dataDir, '/windows/chat');
  const say = (text: string) => callConsole(rig.dataDir, '/windows/chat/say', { text });
  const sees = (words: string) =>
    until(async () => (await window()).items.some(({ text }) => text.text.includes(words)), words);

  await say(call('remind', { at: 'in 10h', text: 'stretch' }));
  await sees('remind gave');
  await say(call('remember', { text: 'The owner takes her tea black, at four in the afternoon.' }));
  await sees('remember gave');
  await say(call('create_subtask', { task: 'count the sheep' }));
  const card = await until(async () => (await callConsole<Page<OpenCard>>(rig.dataDir, '/cards')).items[0], 'a card');
  await callConsole(rig.dataDir, `/cards/${card.id}/answer`, { choice: 'approve' });
  await sees('You said: count the sheep');
  // This card stays open.
  await rig.turn(owner, call('create_subtask', { task: 'count the goats' }));
  return card.sessionId;
}

/** Half of the sessions are chats, each last active on one of 30 days. The rest are subtasks of the long chat. */
function multiply(rig: Rig, chat: string, { sessions, messages }: Size): void {
  const database = new Sqlite(join(rig.dataDir, 'errand.db'));
  const number = (query: string) => database.prepare(query).pluck().get() as number;
  /** Copies the rows of `from`, with these columns changed. `n` counts the copies. */
  const copy = (table: string, from: string, times: number, changed: Record<string, string>) => {
    const columns = database.prepare('SELECT name FROM pragma_table_info(?)').pluck().all(table) as string[];
    database.exec(`
      WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < ${times})
      INSERT INTO ${table} SELECT ${columns.map((column) => changed[column] ?? column)}
      FROM copies, (SELECT * FROM ${table} WHERE ${from})`);
  };
  const half = sessions / 2;
  const [id, chatId] = ["id || 'x' || n", `'${chat}x' || n`];
  copy('sessions', `id = '${chat}'`, half, { id, root_id: id, chat_key: 'n', updated_at: 'updated_at - n' });
  copy('sessions', `parent_id = '${chat}'`, half, { id, created_at: 'created_at - n' });
  copy('subtasks', 'true', half, { id });
  copy('people', 'true LIMIT 1', half, { id: "'telegram:9' || n", handle: 'n' });
  copy('usage', `root_id = '${chat}'`, half, { root_id: chatId, day: "date(day, -(n % 30) || ' days')" });
  copy('schedules', 'true', half, { id, session_id: chatId, created_at: 'created_at - n' });
  copy('notes', 'true', half, { position: 'NULL', session_id: chatId, id, note: `json_set(note, '$.id', ${id})` });
  database.exec(`
    INSERT INTO grants SELECT 'g_' || id, id, id, '', '{"id":"console:owner","name":"Owner"}', NULL, '{"tool":"bash"}', updated_at
    FROM sessions WHERE depth = 0`);
  copy('audit', 'true', half, { id: 'NULL', root_id: chatId });

  const ofChat = `session_id = '${chat}'`;
  const epochs = number(`SELECT MAX(epoch) FROM journal WHERE ${ofChat}`);
  const played = number(`
    SELECT COUNT(*) FROM journal, json_each(events) WHERE ${ofChat} AND value ->> 'type' IN ('took', 'replied')`);
  copy('journal', ofChat, messages / played, { epoch: `epoch + n * ${epochs}` });
  database.exec(`UPDATE sessions SET epoch = (SELECT MAX(epoch) FROM journal WHERE ${ofChat}) WHERE id = '${chat}'`);
  copy('console_lines', 'true', messages / number('SELECT COUNT(*) FROM console_lines'), { number: 'NULL', id });
  database.close();
}

async function fill(rig: Rig, size: Size): Promise<string> {
  rig.start();
  await started(rig);
  const chat = await play(rig);
  await rig.stop();
  multiply(rig, chat, size);
  for (let skill = 0; skill < size.skills; skill++) {
    const folder = join(rig.dir, 'skills', `skill-${skill}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(
      join(folder, 'SKILL.md'),
      `---\ndescription: Does job ${skill}\n---\n${'Take the next step.\n'.repeat(200)}`,
    );
  }
  rig.start();
  await started(rig);
  return chat;
}

type Request = (rig: Rig, round: number) => Promise<unknown>;

const get =
  (path: string): Request =>
  (rig) =>
    callConsole(rig.dataDir, path);
const post =
  (path: (round: number) => string, body = {}): Request =>
  (rig, round) =>
    callConsole(rig.dataDir, path(round), body);

const inEnglish = (session: string) => ({ session, layer: 'session', key: 'language', value: 'en' });

/** These read or count every row of their kind, so they have no goal. The searches find nothing, which costs most. */
const scansOf = (chat: string): Record<string, Request> => ({
  'Changing a setting above half of all sessions': post(() => '/settings/set', inEnglish(chat)),
  'Set-up, 200 skills beside 20': get('/setup/skills'),
  'Chat picker': get('/chats'),
  'Searching chats': get('/chats?search=walrus'),
  'Searching notes': get('/notes?search=walrus'),
  'Searching people': get('/people?search=walrus'),
  async Metrics(rig) {
    const { url, token } = (await findConsole(rig.dataDir)) ?? {};
    const response = await fetch(`${url}/metrics`, { headers: { authorization: `Bearer ${token}` } });
    const text = await response.text();
    if (!response.ok) throw new Error(text);
  },
});

/** Each round takes another of the copies. */
const actionsOn = (chat: string): Record<string, Request> => ({
  'Setting a level': post(() => '/people/level', { person: 'telegram:91', level: 1 }),
  'Changing a setting': post(() => '/settings/set', inEnglish(`${chat}x50`)),
  'Revoking a grant': post((round) => `/grants/g_${chat}x${round}/revoke`),
  'Editing a note': post((round) => `/notes/${round + 1}/edit`, { text: 'She takes milk.' }),
  'Erasing a note': post((round) => `/notes/${round + 1}/erase`),
  'Stopping a chat': post((round) => `/tasks/${chat}x${round}/stop`),
  'Clearing a chat': post((round) => `/sessions/${chat}x${round}/clear`),
  'Deleting a chat': post((round) => `/sessions/${chat}x${round}/delete`),
});

async function views(small: Rig, large: Rig): Promise<Figure[]> {
  await fill(small, sizes.small);
  // A chat's id follows from its address, so it is the same in both.
  const chat = await fill(large, sizes.large);
  const paths = {
    Overview: '/overview',
    Sessions: '/sessions',
    Subtasks: `/sessions?parent=${chat}`,
    'One session': `/sessions/${chat}`,
    Timeline: `/sessions/${chat}/timeline`,
    'Timeline, an old page': `/sessions/${chat}/timeline?cursor=100`,
    'Time chart': `/sessions/${chat}/chart`,
    'Running work': '/tasks',
    Approvals: '/cards',
    'Audit log': '/audit',
    Grants: '/grants',
    Schedules: '/schedules',
    Notes: '/notes',
    People: '/people',
    'First steps': '/setup/progress',
    Settings: `/settings?session=${chat}`,
    Usage: '/usage',
    Health: '/health',
    Chat: '/windows/chat',
  };
  for (const rig of [small, large]) await callConsole(rig.dataDir, '/overview');
  const compare = async (name: string, rounds: number, ask: Request, atMost?: number): Promise<Figure> => {
    const times: [number, number][] = [];
    for (let round = 1; round <= rounds; round++)
      times.push([await timed(() => ask(large, round)), await timed(() => ask(small, round))]);
    const [onLarge, onSmall] = [median(times.map(([ms]) => ms)), median(times.map(([, ms]) => ms))];
    return ratio(`${name}: large store beside small`, onLarge, onSmall, 'ms', atMost ? { atMost } : undefined);
  };
  // Days that are over are summed once and remembered, so this one load reads the whole month.
  const figures = [await compare('Usage, first load', 1, get('/usage'))];
  for (const [name, path] of Object.entries(paths)) figures.push(await compare(name, 60, get(path), 2));
  for (const [name, ask] of Object.entries(scansOf(chat))) figures.push(await compare(name, 9, ask));
  for (const [name, ask] of Object.entries(actionsOn(chat))) figures.push(await compare(name, 9, ask, 2));
  return figures;
}

function idleMebibytes(enabled: boolean): Promise<number> {
  return withRig({ config: { console: { enabled, port: 0 } } }, async (rig) => {
    rig.start();
    await rig.turn(owner, 'Hello');
    await sleep(2000);
    return (await rig.usage()).mebibytes;
  });
}

export async function run(): Promise<Figure[]> {
  const options = { model: puppet };
  const figures = await withRig(options, (small) => withRig(options, (large) => views(small, large)));
  const added: number[] = [];
  for (let round = 0; round < 3; round++) {
    const [on, off] = await Promise.all([idleMebibytes(true), idleMebibytes(false)]);
    added.push(on - off);
  }
  return [...figures, amount('Memory added while nobody has it open', median(added), 'MiB', { atMost: 10 })];
}
