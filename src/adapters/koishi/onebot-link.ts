import { addAbortListener, once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { type WebSocket, WebSocketServer } from 'ws';
import { z } from 'zod';
import { messageOf, UserError } from '../../util/errors.ts';
import type { Log } from '../../util/log.ts';
import { isSecret } from '../../util/secrets.ts';

const token = z
  .union([z.string(), z.number()], 'expected the access token, without which any program could speak as anyone')
  .transform(String);
const common = {
  selfId: z.coerce.string().regex(/^\d+$/, "expected the bot's QQ number"),
  responseTimeout: z.coerce.number().int().positive().default(30_000),
};
const schema = z.discriminatedUnion('protocol', [
  z.strictObject({
    ...common,
    protocol: z.literal('ws'),
    endpoint: z.url({ protocol: /^wss?$/, error: 'expected an address such as ws://127.0.0.1:3001' }),
    token: token.optional(),
  }),
  z.strictObject({
    ...common,
    protocol: z.literal('ws-reverse'),
    host: z.string().default('127.0.0.1'),
    port: z.coerce.number().int().min(1).max(65_535).default(5140),
    path: z.string().startsWith('/').default('/onebot'),
    token,
  }),
]);

export type OneBotLink = z.infer<typeof schema>;
type ReverseLink = Extract<OneBotLink, { protocol: 'ws-reverse' }>;

export function readLink(name: string, options: Record<string, unknown>): OneBotLink {
  const protocol = String(options.protocol ?? (options.endpoint ? 'ws' : 'ws-reverse')).toLowerCase();
  const { data, error } = schema.safeParse({ ...options, protocol, token: options.token || undefined });
  if (data) return data;
  const problems = error.issues.map(
    ({ path, message }) => `${['adapters.koishi.plugins', name, ...path].join('.')}: ${message}`,
  );
  throw new UserError(`${problems.join('; ')}. Correct that.`);
}

export function adviceFor(link: OneBotLink): string {
  return link.protocol === 'ws'
    ? `Check that the OneBot implementation is running with a WebSocket server at ${new URL(link.endpoint).host}, and that its access token is the same as Errand's.`
    : `Point the OneBot implementation's reverse WebSocket at ws://${link.host}:${link.port}${link.path}, with the same access token as Errand's.`;
}

function refusalOf({ headers, url = '' }: IncomingMessage, link: ReverseLink): string | undefined {
  const inQuery = new URLSearchParams(url.split('?')[1]).get('access_token');
  const given = headers.authorization?.replace(/^(Bearer|Token) /i, '') ?? inQuery ?? '';
  if (!isSecret(given, link.token)) return 'its access token is missing or wrong';
  if (headers['x-self-id'] !== link.selfId) return `it is not logged in as ${link.selfId}`;
  if (String(headers['x-client-role']).toLowerCase() !== 'universal') return 'its role is not Universal';
  return undefined;
}

/** Listens until `signal` aborts. A new connection replaces the old, which may be dead unnoticed. */
export async function listen(
  link: ReverseLink,
  log: Log,
  signal: AbortSignal,
  accept: (socket: WebSocket) => void,
): Promise<void> {
  let lastRefusal: string | undefined;
  const { host, port, path } = link;
  const server = new WebSocketServer({
    host,
    port,
    path,
    verifyClient({ req }: { req: IncomingMessage }) {
      const refusal = refusalOf(req, link);
      if (refusal && refusal !== lastRefusal)
        log.warn(`A OneBot client was refused because ${refusal}. ${adviceFor(link)}`);
      lastRefusal = refusal;
      return !refusal;
    },
  });
  server.on('connection', async (socket) => {
    socket.on('error', () => socket.terminate()).pause();
    // A socket that closes takes the bot offline, so the old one has to go first.
    const older = [...server.clients].filter((client) => client !== socket);
    await Promise.all(older.map((client) => new Promise((resolve) => client.once('close', resolve).terminate())));
    accept(socket);
    socket.resume();
  });
  await once(server, 'listening').catch((cause) => {
    throw new Error(
      `Cannot listen for OneBot on ${host}:${port} (${messageOf(cause)}). Free that port, or set another.`,
    );
  });
  addAbortListener(signal, () => {
    for (const client of server.clients) client.terminate();
    server.close();
  });
}
