// Discord's gateway: identify, heartbeat and resume. Events reach only a session that exists when they happen.
import { randomUUID } from 'node:crypto';
import { EventEmitter, once } from 'node:events';
import type { Server } from 'node:http';
import { type WebSocket, WebSocketServer } from 'ws';

export const messageContentIntent = 1 << 15;

interface Session {
  id: string;
  intents: number;
  sequence: number;
  /** The newest frames, for a resume. */
  frames: { s: number; json: string }[];
  socket?: WebSocket;
}

interface World {
  /** The close code for an identify that is refused. */
  refuse(token: string, intents: number): number | undefined;
  greet(sessionId: string): void;
}

export function startGateway(server: Server, world: World) {
  const sockets = new WebSocketServer({ server });
  const events = new EventEmitter();
  const counts = { identifies: 0, resumes: 0 };
  let session: Session | undefined;

  function dispatch(t: string, d: unknown) {
    if (!session) return;
    const s = ++session.sequence;
    const json = JSON.stringify({ op: 0, t, s, d });
    if (session.frames.push({ s, json }) > 2000) session.frames.splice(0, 1000);
    session.socket?.send(json);
  }

  function identify(socket: WebSocket, { token, intents }: { token: string; intents: number }) {
    counts.identifies++;
    const code = world.refuse(token, intents);
    if (code) return socket.close(code);
    session = { id: randomUUID(), intents, sequence: 0, frames: [], socket };
    world.greet(session.id);
    events.emit('connected');
  }

  function resume(socket: WebSocket, { session_id, seq }: { session_id: string; seq: number }) {
    if (session?.id !== session_id) return socket.send(JSON.stringify({ op: 9, d: false }));
    counts.resumes++;
    session.socket = socket;
    for (const frame of session.frames) if (frame.s > seq) socket.send(frame.json);
    dispatch('RESUMED', {});
    events.emit('connected');
  }

  sockets.on('connection', (socket) => {
    socket.on('error', () => socket.terminate());
    socket.on('close', () => {
      if (session?.socket === socket) session.socket = undefined;
    });
    socket.on('message', (frame) => {
      const { op, d } = JSON.parse(String(frame));
      if (op === 1) socket.send(JSON.stringify({ op: 11 }));
      if (op === 2) identify(socket, d);
      if (op === 6) resume(socket, d);
    });
    socket.send(JSON.stringify({ op: 10, d: { heartbeat_interval: 41_250 } }));
  });

  return {
    counts,
    dispatch,
    intents: () => session?.intents ?? 0,
    openSockets: () => sockets.clients.size,
    async connected() {
      if (!session?.socket) await once(events, 'connected');
    },
    /** Closes the connection, with a close code or without a word. `forget` makes a resume impossible. */
    disconnect({ code, forget }: { code?: number; forget?: boolean } = {}) {
      for (const socket of sockets.clients) code ? socket.close(code) : socket.terminate();
      if (session) session.socket = undefined;
      if (forget) session = undefined;
    },
  };
}
