import type { Core } from '../core.ts';
import { StoreUnavailable } from '../store/database.ts';
import { UserError } from '../util/errors.ts';
import type { Text } from '../util/text.ts';
import { NotFound } from './lookup.ts';
import { consoleTexts as texts } from './texts.ts';

/** What a caller is told of an error. One that is Errand's own fault goes to the log alone. */
export function explain({ log }: Core, error: unknown): { status: number; error: Text | string } {
  if (error instanceof UserError) return { status: error instanceof NotFound ? 404 : 400, error: error.text };
  if (error instanceof StoreUnavailable) return { status: 503, error: texts.unavailable(error.message) };
  log.error('The console could not answer a request.', { error });
  return { status: 500, error: texts.failed };
}
