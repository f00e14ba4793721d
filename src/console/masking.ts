import { maskStyled } from '../adapters/markdown/masking.ts';
import type { Styled } from '../adapters/markdown/styled.ts';
import { maskDisguised } from '../util/disguises.ts';
import { isOrdinary } from '../util/secrets.ts';

/** The page acts on these, so they stay whole even if a password is the same word. */
const ownFields = /^(?:id|key|data|type|kind|state|status|event|platform)$|Id$/;

const isStyled = (item: Partial<Styled> | null): item is Styled =>
  typeof item?.text === 'string' && Array.isArray(item.spans);

/** JSON in which no text shows a secret. */
export function maskedAnswer(value: unknown, secrets: readonly string[]): string {
  const distinctive = secrets.filter((secret) => !isOrdinary(secret));
  return JSON.stringify(value, (field, item) => {
    if (typeof item === 'string') return maskDisguised(item, ownFields.test(field) ? distinctive : secrets);
    return isStyled(item) ? maskStyled(item, secrets) : item;
  });
}
