import { UserError } from '../util/errors.ts';
import type { Text } from '../util/text.ts';

export type ModelFailure = 'overflow' | 'no-vision' | 'auth' | 'unknown-model' | 'unavailable' | 'rejected';

/** Its text is one plain message for a chat: cause and cure, with no key or address in it. */
export class ModelError extends UserError {
  readonly failure: ModelFailure;

  constructor(failure: ModelFailure, text: Text, options?: ErrorOptions) {
    super(text, options);
    this.failure = failure;
  }
}

/** The provider's content filter refused the request, or the answer to it. */
export class ContentFiltered extends ModelError {
  readonly model: string;

  constructor(model: string, text: Text, options?: ErrorOptions) {
    super('rejected', text, options);
    this.model = model;
  }
}
