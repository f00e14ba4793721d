import type { Readable } from 'node:stream';
import type { JobEnd } from './records.ts';

/** A running command or an open connection. */
export interface JobHandle {
  /** Ends when the job has. */
  output: Readable;
  /** Never rejects. */
  ended: Promise<JobEnd>;
  /** Lets it live this much longer, counted from now. */
  extend?(ms: number): void;
  kill(): void;
}

/** Starts a job that may live for `ms` unless it is extended. */
export type Opener = (ms: number) => Promise<JobHandle>;
