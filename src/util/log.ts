type LogMethod = (message: string, details?: Record<string, unknown>) => void;

/** Messages are whole sentences for the person who runs Errand. Configured secrets are masked on the way out. */
export interface Log {
  debug: LogMethod;
  info: LogMethod;
  warn: LogMethod;
  error: LogMethod;
  /** The last entries as they were written, oldest first. */
  recent?(): readonly string[];
}

const ignore = (): void => {};
export const silentLog: Log = { debug: ignore, info: ignore, warn: ignore, error: ignore };
