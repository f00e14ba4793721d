// Runs inside a sandbox, where it joins a port on the sandbox's own loopback to the socket of Errand's proxy.
import { closeSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { pipeline } from 'node:stream';

const [port, path = ''] = process.argv.slice(1);

const server = createServer({ allowHalfOpen: true }, (client) => {
  pipeline(client, connect({ path, allowHalfOpen: true }), client, () => {});
});
// The command starts once this output is closed.
server.listen(Number(port), '127.0.0.1', () => closeSync(1));
