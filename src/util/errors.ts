import { inLanguage, type Text } from './text.ts';

/** A failure that a person or the model can cure. It names the cause and the cure, and is shown without a stack. */
export class UserError extends Error {
  readonly text: Text | string;

  constructor(text: Text | string, options?: ErrorOptions) {
    super(inLanguage(text, 'en'), options);
    this.text = text;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The system's name for a failure, such as `ENOENT`. */
export function errorCode(error: unknown): string | undefined {
  return (error as { code?: string }).code;
}

/** A request was refused, or failed, for a reason that is told wholly in Errand's own words. */
export class OwnRefusal extends UserError {}
