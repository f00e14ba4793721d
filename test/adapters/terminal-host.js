// Runs the terminal chat on a real terminal. The test that started it calls the adapter through a socket.
import { connect } from 'node:net';
import { createInterface } from 'node:readline';
import { createTerminalAdapter } from '../../src/adapters/terminal/adapter.ts';

const socket = connect(process.argv[2]);
const tell = (value) => socket.write(`${JSON.stringify(value)}\n`);
const stop = new AbortController();
const adapter = createTerminalAdapter({ input: process.stdin, output: process.stdout, onExit: () => stop.abort() });
const preview = adapter.preview();
const calls = { ...preview, print: adapter.print, send: (message) => adapter.send(undefined, message) };

createInterface({ input: socket }).on('line', (line) => {
  const [method, argument] = JSON.parse(line);
  calls[method](argument);
});

const host = {
  emit: async (event) => void tell(event.data ?? event.text),
  reportHealth() {},
  commands: ['session', 'session.set', 'status', 'stop'].map((name) => ({ name })),
  complete: (_, typed) => ['language', 'model'].filter((key) => key.startsWith(typed)),
};
adapter.run(host, stop.signal).then(() => socket.end());
