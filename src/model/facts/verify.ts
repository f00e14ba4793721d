import { UserError } from '../../util/errors.ts';
import { nearest } from '../../util/nearest.ts';
import { findListed, type ListedModel } from './listing.ts';

const mostShown = 12;

/** The first of a provider's models, by their full names. */
export function someOf(providerId: string, modelIds: readonly string[]): string[] {
  const shown = modelIds.slice(0, mostShown).map((id) => `${providerId}/${id}`);
  return shown.length > 0 && shown.length === modelIds.length ? shown : [...shown, `${providerId}/…`];
}

/** Throws a `UserError` that offers what would work. An empty list rules nothing out. */
export function verifyListed(
  { providerId, modelId }: { providerId: string; modelId: string },
  listed: readonly ListedModel[],
): void {
  if (listed.length === 0 || findListed(listed, modelId)) return;
  const ids = listed.map(({ id }) => id);
  const alike = ids.filter((id) => id.toLowerCase().includes(modelId.toLowerCase()));
  const guess = nearest(modelId, ids);
  const offered = someOf(providerId, guess ? [guess] : alike.length > 0 ? alike : ids);
  throw new UserError({
    en: `${providerId} lists no model "${modelId}". ${guess ? `Did you mean ${offered}?` : `It has: ${offered.join(', ')}`}`,
    zh: `${providerId} 没有列出“${modelId}”这个模型。${guess ? `是想写 ${offered} 吗？` : `可用的有：${offered.join('、')}`}`,
  });
}
