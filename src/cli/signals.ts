import { isatty } from 'node:tty';

export interface Signals {
  /** Resolves at the first stop signal or call of `ask`, even one that comes while Errand is starting. */
  asked: Promise<void>;
  ask(): void;
}

/** SIGHUP calls `reload`, unless it means that the terminal has gone, or there is nothing to reload. */
export function exitOnSignals(reload?: () => void): Signals {
  let ask = (): void => {};
  const asked = new Promise<void>((resolve) => {
    ask = () => resolve();
  });
  const terminals = [0, 1].filter(isatty);
  for (const signal of ['SIGTERM', 'SIGINT']) process.on(signal, ask);
  process.on('SIGHUP', () => (reload && terminals.every(isatty) ? reload() : ask()));
  return { asked, ask };
}
