// Reads what went wrong out of a failure. Servers disagree on statuses, so their wording counts first.
import { messageOf } from '../util/errors.ts';
import { maskFor } from '../util/secrets.ts';
import type { Trouble } from './errors.ts';
import type { ProviderConfig } from './model.ts';
import { ProviderError } from './provider.ts';

export interface Diagnosis {
  trouble: Trouble;
  status?: number;
  /** The server's own words, for the log. */
  detail: string;
  retryAfterMs?: number;
  /** The most tokens that a request may hold, where an overflow names it. */
  tokenLimit?: number;
}

/** These come with statuses and words that would otherwise point to the wrong cure. */
const overridingWordings: [Trouble, RegExp][] = [
  // It comes first because the refusal quotes the model, which may have written anything.
  ['badCall', /tool_use_failed|failed_generation|(error parsing|failed to parse) tool call/i],
  // A request that is larger than a minute's allowance never passes, however long it waits.
  ['overflow', /request too large for/i],
  ['region', /unsupported_country|(location|region|territory)\b.{0,30}not supported|unsupported (countr|region)/i],
  ['region', /(not available|unavailable) in your (region|country|location)|"forbidden".{0,30}Request not allowed/i],
  ['dataPolicy', /no endpoints .{0,60}(data policy|guardrail)/i],
  ['notLoaded', /no models? (is |are )?loaded|failed to load model|model is not loaded|requires more system memory/i],
];
const wordings: [Trouble, RegExp][] = [
  ['credit', /insufficient.(quota|balance|credits)|credit balance|余额不足/i],
  ['rateLimit', /rate.?limit/i],
  ['overflow', /context.(length|window|size|limit)|exceed_context|上下文长度|超过最大长度/i],
  ['overflow', /(prompt|input) (is )?too long|maximum (prompt|model) length|input token count|model token limit/i],
  ['overflow', /reduce the length of the messages|range of input length/i],
  ['key', /api.key.(is )?(not valid|invalid|expired|missing)|ERR_INVALID_CHAR|ByteString|invalid header value/i],
  ['noTools', /not support tools|support tool use|enable-auto-tool-choice|requires --jinja/i],
  // OpenAI, Azure, DeepSeek, Anthropic and OpenRouter.
  ['filtered', /content.(filter|policy|management policy|exists risk|moderation)|ResponsibleAIPolicy|flagged/i],
  ['filtered', /usage polic|safety (system|reasons)|PROHIBITED_CONTENT/i],
  // DashScope, Moonshot, Zhipu and others in China.
  ['filtered', /data.?inspection.?failed|inappropriate content|considered high risk|"code":\s*"?1301\b/i],
  ['filtered', /sensitive.?(content|information|words)|new_sensitive|敏感(内容|词|信息)|内容(审核|安全|不合规)/i],
  ['endless', /response has no end/],
  ['address', /ERR_INVALID_(URL|PROTOCOL)|EPROTO\b/],
  ['unreachable', /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(HOST|NET)UNREACH|ETIMEDOUT|CONNECT_TIMEOUT|CERT/],
];
const aboutImages = /image|vision\b|multi.?modal|图片/i;
const aboutModelName =
  /model.{0,120}(not.found|not.exist)|(unknown|invalid|valid|such) model|"model: |no endpoints found for/i;
const namedLimit = /(?:\bLimit|"n_ctx":|maximum context length is|context length of only) ?(\d{4,})/;
const longestDetail = 2000;

function troubleOf(detail: string, status: number, hasImages: boolean): Trouble {
  const overriding = overridingWordings.find(([, wording]) => wording.test(detail));
  if (overriding) return overriding[0];
  if (status === 401) return 'key';
  if (status === 402) return 'credit';
  const worded = wordings.find(([, wording]) => wording.test(detail))?.[0];
  if (status === 429) return worded === 'credit' ? worded : 'rateLimit';
  if (worded) return worded;
  if (status === 451) return 'filtered';
  if (status === 403) return 'key';
  if (status === 408 || status === 409 || status > 500) return 'broken';
  if (aboutModelName.test(detail)) return 'unknownModel';
  if (hasImages && (status === 413 || aboutImages.test(detail))) return 'image';
  if (status === 413) return 'overflow';
  if (status === 500) return 'broken';
  return status < 400 || status === 404 || status === 405 ? 'address' : 'rejected';
}

function retryAfterMs({ headers = {}, message }: ProviderError): number | undefined {
  const retryAfter = String(headers['retry-after']);
  const readings = [
    Number(headers['retry-after-ms']),
    Number(retryAfter) * 1000,
    Date.parse(retryAfter) - Date.now(),
    // Gemini puts it in the body.
    Number(/"retryDelay":\s*"([\d.]+)s"/.exec(message)?.[1]) * 1000,
  ];
  return readings.find((ms) => ms >= 0);
}

/** A network error keeps its reason in `code`, often a few causes down. */
function describe(error: unknown): string {
  const { code, cause } = Object(error);
  return [code, messageOf(error), cause && describe(cause)].filter(Boolean).join(' ');
}

/** Servers like to quote the key that they refuse. */
function withoutSecrets(text: string, { apiKey, headers = {}, baseUrl }: ProviderConfig): string {
  const secrets = [apiKey, baseUrl, ...Object.values(headers)].flatMap((value) => value?.split(/\s+/) ?? []);
  return maskFor(secrets)(text);
}

export class IdleTimeoutError extends Error {}

export function diagnose(error: unknown, config: ProviderConfig, hasImages: boolean): Diagnosis {
  const words = describe(error);
  const detail = withoutSecrets(words, config).slice(0, longestDetail);
  if (error instanceof IdleTimeoutError) return { trouble: 'silent', detail };
  const refusal = error instanceof ProviderError ? error : undefined;
  // A failure without a status, such as a dropped connection, is treated like the server's own fault.
  const trouble = troubleOf(words.slice(0, longestDetail), refusal?.status ?? 500, hasImages);
  const tokenLimit = Number(namedLimit.exec(detail)?.[1]) || undefined;
  return { trouble, status: refusal?.status, detail, tokenLimit, retryAfterMs: refusal && retryAfterMs(refusal) };
}
