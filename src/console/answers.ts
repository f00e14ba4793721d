// What the console tells a caller. No answer shows a configured secret, or the details of an error inside Errand.
import { maskStyled } from '../adapters/markdown/masking.ts';
import type { Styled } from '../adapters/markdown/styled.ts';
import type { Core } from '../core.ts';
import { StoreUnavailable } from '../store/database.ts';
import { maskDisguised } from '../util/disguises.ts';
import { UserError } from '../util/errors.ts';
import { isOrdinary } from '../util/secrets.ts';
import type { Text } from '../util/text.ts';
import { NotFound } from './lookup.ts';

const texts = {
  unavailable: (cause: string): Text => ({
    en: `Nothing can be stored just now. Try again shortly. ${cause}`,
    zh: `现在无法保存，请稍后再试。${cause}`,
  }),
  failed: { en: "That failed inside Errand. The bot's log says why.", zh: 'Errand 内部出错了，原因见日志。' },
};

/** The page acts on these, so they stay whole even if a password is the same word. */
const ownFields = /^(?:id|key|data|type|kind|state|status|event|platform)$|Id$/;

const isStyled = (item: Partial<Styled> | null): item is Styled =>
  typeof item?.text === 'string' && Array.isArray(item.spans);

/** Every JSON answer is made here, so that none escapes the mask. */
export function masked({ config: { secrets } }: Core, value: unknown, status = 200): Response {
  const distinctive = secrets.filter((secret) => !isOrdinary(secret));
  const body = JSON.stringify(value, (field, item) => {
    if (typeof item === 'string') return maskDisguised(item, ownFields.test(field) ? distinctive : secrets);
    return isStyled(item) ? maskStyled(item, secrets) : item;
  });
  return new Response(body, { status, headers: { 'content-type': 'application/json; charset=utf-8' } });
}

/** What a caller is told of an error. One that is Errand's own fault goes to the log alone. */
export function explain({ log }: Core, error: unknown): { status: number; error: Text | string } {
  if (error instanceof UserError) return { status: error instanceof NotFound ? 404 : 400, error: error.text };
  if (error instanceof StoreUnavailable) return { status: 503, error: texts.unavailable(error.message) };
  log.error('The console could not answer a request.', { error });
  return { status: 500, error: texts.failed };
}
