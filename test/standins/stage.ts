// What the stand-ins for Koishi's platforms share: a strict HTTP server, and the record of what people see.
import { EventEmitter, once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Account, Room, Seen } from './platform.ts';

const keyOf = ({ type, id, thread }: Room) => `${type}:${id}:${thread ?? ''}`;

/** Throwing it refuses the request and records a violation. */
export function must(condition: unknown, rule: string): asserts condition {
  if (!condition) throw new Error(rule);
}

export function createBoard() {
  const events = new EventEmitter().setMaxListeners(0);
  const posts = new Map<string, { room: Room; seen: Seen }>();
  const blocked = new Set<string>();
  return {
    posts,
    blocked,
    /** Posts a message of the bot, or edits the one with that id. */
    show(room: Room, message: Pick<Seen, 'id'> & Partial<Seen>) {
      const before = posts.get(message.id)?.seen;
      const edits = before ? before.edits + 1 : 0;
      posts.set(message.id, { room, seen: { text: '', buttons: [], pinged: [], ...before, ...message, edits } });
      events.emit('change', room);
    },
    view: {
      violations: [] as string[],
      blockDms: ({ id }: Account, block = true) => void (block ? blocked.add(id) : blocked.delete(id)),
      seen: (room: Room) =>
        [...posts.values()].filter((post) => keyOf(post.room) === keyOf(room)).map(({ seen }) => seen),
      onChange(listener: (room: Room) => void) {
        events.on('change', listener);
        return () => void events.off('change', listener);
      },
    },
  };
}

/** `handle` gives a `Response`, a file's bytes, or a value to send as JSON. */
export async function serve(violations: string[], handle: (request: Request, url: URL) => unknown) {
  const server = createServer(async (incoming, outgoing) => {
    const { method, headers } = incoming;
    const url = new URL(String(incoming.url), origin);
    const body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    let response: Response;
    try {
      const answer = await handle(new Request(url, { method, headers, body: body.length > 0 ? body : undefined }), url);
      if (Buffer.isBuffer(answer)) response = new Response(answer);
      else response = answer instanceof Response ? answer : Response.json(answer);
    } catch (error) {
      violations.push(`${method} ${url.pathname}: ${error.message}`);
      response = new Response(null, { status: 400 });
    }
    outgoing.writeHead(response.status, Object.fromEntries(response.headers));
    outgoing.end(Buffer.from(await response.arrayBuffer()));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const origin = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  async function close() {
    server.closeAllConnections();
    await new Promise((resolve) => server.close(resolve));
  }
  return { server, origin, close };
}
