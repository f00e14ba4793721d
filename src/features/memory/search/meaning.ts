// Asks the embedding model for the vectors of passages and of questions. Each call counts towards its chat's usage.
import type { Setting } from '../../../config/settings/setting.ts';
import type { Core } from '../../../core.ts';
import { ModelError } from '../../../model/errors.ts';
import type { Framed } from '../../../session/frame.ts';
import type { CallScope } from '../../../session/tool.ts';
import { sql } from '../../../store/database.ts';
import type { Change } from '../../../store/store.ts';
import { messageOf, UserError } from '../../../util/errors.ts';
import { shorten } from '../../../util/strings.ts';
import { isWithin, minuteMs } from '../../../util/time.ts';
import { helperModel } from '../../documents/settings.ts';
import { recordUsage } from '../../usage/ledger.ts';
import { senderOf } from '../archive.ts';
import { passagesOf } from './passages.ts';
import { withoutSpeakers } from './question.ts';
import { saveVector } from './vectors.ts';

export const embeddingModel: Setting<string> = {
  ...helperModel,
  key: 'embedding.model',
  check(value, context) {
    helperModel.check?.(value, context);
    if (context.layer === 'global') return;
    throw new UserError({
      en: 'One embedding model serves every chat. Set it under settings in the config file.',
      zh: '所有聊天共用一个向量模型。请在配置文件的 settings 下设置。',
    });
  },
  help: {
    en: 'The model by which recall finds meanings, in every chat',
    zh: '让 recall 按语义检索的向量模型，所有聊天共用',
  },
  unset: { en: 'recall goes by words alone', zh: 'recall 只按词检索' },
};

/** The most that some servers take in one request. */
const batchSize = 32;
const longestQuestion = 1000;
const questionTimeoutMs = 3000;

interface Pending {
  id: number;
  part: number;
  terms: string;
  session_id: string;
  message: Framed;
}

/** The newest come first, since they are the likeliest to be asked for. */
async function pendingFor({ store }: Core, model: string): Promise<Pending[]> {
  const other = await store.get<{ name: string | null }>(sql`
    SELECT COALESCE(
      (SELECT MIN(embedded_by) FROM errand_passages WHERE embedded_by < ${model}),
      (SELECT MIN(embedded_by) FROM errand_passages WHERE embedded_by > ${model})
    ) AS name`);
  const name = other?.name ?? null;
  // Given an equality, PostgreSQL would walk back through every passage by id.
  return store.all(sql`
    SELECT p.id, part, terms, p.session_id, message FROM errand_passages p CROSS JOIN chat_log l
    WHERE l.id = log_id AND embedded_by BETWEEN ${name} AND ${name}
    ORDER BY embedded_by DESC, p.id DESC LIMIT ${batchSize}`);
}

function textOf({ message, part }: Pending): string {
  const { name = 'Assistant' } = senderOf(message);
  return `${name}: ${passagesOf(message)[part]?.text.trim() ?? ''}`;
}

async function embedInChat(
  core: Core,
  model: string,
  passages: readonly Pending[],
  signal: AbortSignal,
): Promise<void> {
  const { models, sessions, settings, store, clock } = core;
  const session = await sessions.get(passages[0]?.session_id ?? '');
  if (!session) return;
  const embed = async (texts: readonly string[]): Promise<(number[] | undefined)[]> => {
    const { vectors, usage } = await models.embed(model, texts, signal);
    const spender = { session, settings: await settings.of(session), now: clock.now() };
    await store.commit(await recordUsage(core, spender, undefined, { model, usage }));
    return vectors;
  };
  // A server may refuse a batch for its size, or one text for its length or content. That must not stop the rest.
  const embedInParts = (texts: readonly string[]): Promise<(number[] | undefined)[]> =>
    embed(texts).catch(async (error) => {
      if (!(error instanceof ModelError) || !['rejected', 'overflow'].includes(error.failure)) throw error;
      // If it refuses even this, the fault is not in the texts.
      await embed(['Hello']);
      const [first = ''] = texts;
      if (texts.length === 1)
        return first.length > 100 ? embedInParts([shorten(first, first.length >> 1)]) : [undefined];
      const half = texts.length >> 1;
      return [...(await embedInParts(texts.slice(0, half))), ...(await embedInParts(texts.slice(half)))];
    });
  const vectors = await embedInParts(passages.map(textOf));
  await store.commit(passages.flatMap((passage, index) => saveVector(passage, model, vectors[index])));
}

/** Embeds every passage that has no vector from today's model, so a change of model re-indexes them all. Gives their number. */
export async function embedPending(core: Core, signal: AbortSignal): Promise<number> {
  let count = 0;
  while (!signal.aborted) {
    const model = core.settings.global.get(embeddingModel);
    const pending = model ? await pendingFor(core, model) : [];
    if (pending.length === 0) break;
    count += pending.length;
    for (const chatId of new Set(pending.map(({ session_id }) => session_id)))
      await embedInChat(
        core,
        model,
        pending.filter(({ session_id }) => session_id === chatId),
        signal,
      );
  }
  return count;
}

export interface Meaning {
  model: string;
  vector: number[];
  changes: Change[];
}

/** Gives the function that embeds a question. That gives nothing without a model, or for a minute after it failed. */
export function questionEmbedder(
  core: Core,
): (scope: CallScope, chatIds: readonly string[], query: string) => Promise<Meaning | undefined> {
  let failed = { model: '', at: 0 };
  return async (scope, chatIds, query) => {
    const model = core.settings.global.get(embeddingModel);
    if (!model || (failed.model === model && isWithin(minuteMs, failed.at, scope.now))) return undefined;
    const subject = await withoutSpeakers(core.store, chatIds, shorten(core.mask(query), longestQuestion));
    const signal = AbortSignal.any([scope.signal, AbortSignal.timeout(questionTimeoutMs)]);
    try {
      const { vectors, usage } = await core.models.embed(model, [subject], signal);
      return {
        model,
        vector: vectors[0] ?? [],
        changes: await recordUsage(core, scope, scope.call.actor, { model, usage }),
      };
    } catch (error) {
      scope.signal.throwIfAborted();
      failed = { model, at: scope.now };
      core.log.warn(`recall goes by words alone for a minute, because ${model} failed: ${messageOf(error)}`);
      return undefined;
    }
  };
}
