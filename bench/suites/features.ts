// The features that have no suite of their own, through chat. One bot has the usual amount of everything, and another
// has ten times as much.
import { once } from 'node:events';
import { mkdirSync, writeFileSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import type { AddressInfo } from 'node:net';
import { dirname, join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { sqliteFile } from '../../src/store/sqlite.ts';
import { plainServer } from '../../test/features/mcp/plain-server.ts';
import { freePort } from '../../test/kit/ports.ts';
import { call, puppet } from '../../test/kit/puppet.ts';
import type { Room } from '../../test/standins/platform.ts';
import { type Figure, median, ratio, timed } from '../figures.ts';
import { dmOf, member, owner, type Rig, withRig } from '../rig.ts';

const rounds = 5;
const [skills, mcpTools] = [20, 30];

interface Scene {
  rig: Rig;
  room: Room;
  size: number;
  site: string;
}

interface Row {
  name: string;
  /** The usual size, and of what. */
  size: [number, string];
  prepare?(scene: Scene): unknown;
  /** Not timed. */
  beforeEach?(scene: Scene): Promise<unknown>;
  /** Gives a message for the owner to send, or does the work itself and gives its outcome. */
  act(scene: Scene, round: number): string | Promise<string>;
  /** In the reply, or in what the model was given. */
  expected: RegExp;
}

const times = <T>(length: number, make: (nth: number) => T): T[] => Array.from({ length }, (_, nth) => make(nth));
const sentence = (nth: number): string =>
  `Bus ${nth} to Köln leaves at eight, and the trip costs ${nth % 97} € for each child.`;

let given = '';

const model: typeof puppet = (request) => {
  if (request.results.length > 0) given = request.results.map(({ text }) => text).join('\n');
  const answer = request.tools.length > 0 ? puppet(request) : 'They talked about buses.';
  return typeof answer === 'string' && request.tools.length > 0 ? 'Done.' : answer;
};

/** A command's reply can be several messages, so it waits for the one that `shows` something. */
async function say({ rig, room }: Scene, text: string, { from = owner, shows = /./ } = {}): Promise<string> {
  const isCommand = text.startsWith('/');
  return (await rig.turn(from, isCommand ? text : `@bot ${text}`, { room, until: isCommand ? shows : /Done/ })).text;
}

async function callMany(scene: Scene, tool: string, input: (nth: number) => object): Promise<void> {
  const calls = times(scene.size, (nth) => call(tool, input(nth)));
  while (calls.length > 0) await say(scene, calls.splice(0, 20).join('\n'));
}

function write(path: string, content: string): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/** Cards are rationed, so the rows are written as "Always allow" would write them. */
async function grantMany(scene: Scene): Promise<void> {
  await say(scene, '/session.set -n granted');
  const database = new Sqlite(sqliteFile(scene.rig.dataDir));
  const insert = database.prepare(`
    INSERT INTO grants (id, session_id, root_id, task, giver, need, created_at)
    SELECT ?, id, id, '', ?, ?, ? FROM sessions WHERE name = 'granted'`);
  const giver = JSON.stringify({ id: `telegram:${owner.id}`, name: owner.name });
  const needs = [
    ...times(scene.size - 1, (nth) => ({ tool: 'bash', pattern: `job${nth} *` })),
    { tool: 'bash', pattern: 'echo *' },
  ];
  database.transaction(() => needs.map((need, nth) => insert.run(`g_${nth}`, giver, JSON.stringify(need), nth)))();
  database.close();
}

const page = ({ site, size }: Scene, round: number): string => `${site}/page?kilobytes=${size}&round=${round}`;
let hook = '';

/** Rows with the same unit share their group, and so what was prepared in it. */
const rows: Row[] = [
  { name: 'A plain turn', size: [skills + mcpTools, 'skills and MCP tools'], act: () => 'Hello', expected: /Done/ },
  { name: '/skills', size: [skills, 'skills'], act: () => '/skills', expected: /route-1/ },
  {
    name: 'read_skill',
    size: [skills, 'skills'],
    act: () => call('read_skill', { name: 'route-7' }),
    expected: /instructions follow/,
  },
  {
    name: 'more_tools',
    size: [mcpTools, 'MCP tools'],
    act: () => call('more_tools', { describe: 'bus 17' }),
    expected: /book_17/,
  },
  {
    name: 'An MCP call',
    size: [mcpTools, 'MCP tools'],
    act: () => call('mcp__buses__book_7', { seat: 'A' }),
    expected: /ran book_7/,
  },
  {
    name: 'web_fetch',
    size: [100, 'KB of HTML'],
    act: (scene, round) => call('web_fetch', { url: page(scene, round) }),
    expected: /Bus 1 /,
  },
  {
    name: 'Setting a watch',
    size: [100, 'KB of HTML'],
    act: (scene, round) => call('watch', { url: page(scene, round), every: '1d' }),
    expected: /Set t_/,
  },
  {
    name: 'web_search',
    size: [30, 'results'],
    act: ({ size }) => call('web_search', { query: `${size}` }),
    expected: /Bus 1 /,
  },
  {
    name: 'remember',
    size: [95, 'notes'],
    prepare: (scene) => callMany(scene, 'remember', (nth) => ({ text: sentence(nth) })),
    act: (_, round) => call('remember', { text: `The canteen of hall ${round} closes at two.` }),
    expected: /Saved as note/,
  },
  { name: 'recall', size: [95, 'notes'], act: () => call('recall', { query: 'canteen' }), expected: /closes at two/ },
  { name: '/memory', size: [95, 'notes'], act: () => '/memory', expected: /leaves at eight/ },
  {
    name: 'bash under a grant',
    size: [50, 'grants'],
    prepare: grantMany,
    act: () => call('bash', { command: 'echo allowed' }),
    expected: /Exit code 0/,
  },
  { name: '/grants', size: [50, 'grants'], act: () => '/grants', expected: /g_\d+/ },
  {
    name: '/cron',
    size: [20, 'watches'],
    prepare: (scene) => callMany(scene, 'watch', (nth) => ({ url: `${scene.site}/plain?${nth}`, every: '1d' })),
    act: () => '/cron',
    expected: /t_\w+/,
  },
  {
    name: 'A hook, from its request to the answer',
    size: [5, 'KB of JSON'],
    async prepare(scene) {
      const key = scene.rig.next(dmOf(owner), /\/hooks\//);
      await say(scene, call('hook_create', { prompt: 'Sum it up' }));
      hook = /http\S+/.exec((await key).text)?.[0] ?? '';
    },
    async act({ rig, room, size }) {
      const answer = rig.next(room, /Done/);
      await fetch(hook, { method: 'POST', body: JSON.stringify(times(size * 13, sentence)) });
      return (await answer).text;
    },
    expected: /Done/,
  },
  {
    name: '/tasks',
    size: [10, 'subtasks'],
    prepare: (scene) => callMany(scene, 'create_subtask', () => ({ task: call('ask_user', { question: 'Which?' }) })),
    act: () => '/tasks',
    expected: /waiting.*sub_/,
  },
  {
    name: '/usage',
    size: [20, 'people'],
    async prepare(scene) {
      for (const person of times(scene.size, member)) await say(scene, 'Hello', { from: person });
    },
    act: () => '/usage',
    expected: /token/i,
  },
  {
    name: 'send_file',
    size: [1, 'MB'],
    async prepare(scene) {
      write(join(scene.rig.dir, 'desk', 'times.txt'), 'x'.repeat(scene.size * 1e6));
      await say(scene, '/session.set workspace desk');
    },
    act: () => call('send_file', { path: 'times.txt' }),
    expected: /times\.txt/,
  },
  {
    name: '/compact',
    size: [20, 'messages of 1 KB'],
    async beforeEach(scene) {
      for (let nth = 1; nth < scene.size; nth++)
        scene.rig.platform.say(owner, scene.room, `@bot ${times(13, sentence)}`);
      await scene.rig.turn(owner, `@bot ${call('react', { emoji: '👍' })}`, { room: scene.room, until: /Done/ });
    },
    act: () => '/compact',
    expected: /I have folded/,
  },
];

/** Serves pages, search results and MCP tools. */
function createSite(scale: number): Server {
  const inputSchema = { type: 'object', properties: { seat: { type: 'string' } } };
  const mcp = plainServer(
    times(mcpTools * scale, (nth) => ({ name: `book_${nth}`, description: sentence(nth), inputSchema })),
  );
  return createServer((request, response) => {
    const { pathname, searchParams } = new URL(request.url ?? '', 'http://site');
    if (pathname === '/mcp') return mcp(request, response);
    if (pathname === '/plain') return response.writeHead(200, { 'content-type': 'text/plain' }).end(sentence(0));
    const result = (nth: number) => ({ title: 'Buses', url: `https://example.com/${nth}`, content: sentence(nth) });
    if (pathname === '/search')
      return response.end(JSON.stringify({ results: times(Number(searchParams.get('q')), result) }));
    const block = (nth: number) =>
      `<div class="row"><p>${sentence(nth)} ${sentence(nth)} <a href="/bus/${nth}">Times</a></p></div>`;
    const article = times(Number(searchParams.get('kilobytes')) * 5, block).join('');
    response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' });
    return response.end(`<html><title>Buses</title><body><article>${article}</article></body></html>`);
  });
}

async function timeRow({ name, prepare, beforeEach, act, expected }: Row, scene: Scene): Promise<number> {
  await prepare?.(scene);
  const taken: number[] = [];
  for (let round = 0; round < rounds; round++) {
    // Each round begins with the same history, and with no outside words that would raise a card.
    await say(scene, '/new', { shows: /new conversation/ });
    await beforeEach?.(scene);
    given = '';
    let reply = '';
    taken.push(
      await timed(async () => {
        const action = act(scene, round);
        reply = await (typeof action === 'string' ? say(scene, action, { shows: expected }) : action);
      }),
    );
    if (!expected.test(`${reply}\n${given}`)) throw new Error(`${name} gave: ${`${reply}\n${given}`.slice(0, 500)}`);
  }
  return median(taken);
}

async function timeRows(scale: number): Promise<number[]> {
  const server = createSite(scale);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const site = `http://${host}`;
  const config = {
    authority: { restrictedPolicy: { allow: ['tool:create_subtask', 'tool:hook_create'] } },
    mcpServers: { buses: { url: `${site}/mcp`, readOnlyTools: ['book_*'] } },
    search: { type: 'searxng', baseUrl: site },
    hooks: { port: await freePort() },
  };
  const settings = { 'web.privateHosts': [host], 'subtask.maxBackground': 100 };
  return withRig({ model, config, settings }, async (rig) => {
    for (let nth = 0; nth < skills * scale; nth++) {
      const skill = `---\nname: route-${nth}\ndescription: Plan a trip on route ${nth}\n---\n${times(30, sentence)}`;
      write(join(rig.dir, 'skills', `route-${nth}`, 'SKILL.md'), skill);
    }
    rig.start();
    await rig.turn(owner, 'Hello');
    const taken: number[] = [];
    for (const row of rows) {
      const group: Room = {
        type: 'group',
        id: `-${100 + rows.findIndex(({ size }) => size[1] === row.size[1])}`,
        title: 'Trips',
      };
      // In a group, one person can keep only a hundred notes.
      const room = row.size[1] === 'notes' ? dmOf(owner) : group;
      taken.push(await timeRow(row, { rig, room, site, size: row.size[0] * scale }));
    }
    return taken;
  }).finally(() => server.close().closeAllConnections());
}

export async function run(): Promise<Figure[]> {
  const [usual, large] = [await timeRows(1), await timeRows(10)];
  return rows.map(({ name, size: [amount, unit] }, index) =>
    ratio(`${name}, ${amount * 10} ${unit} beside ${amount}`, large[index] ?? 0, usual[index] ?? 0, 'ms', {
      atMost: 12,
    }),
  );
}
