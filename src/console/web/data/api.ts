// Calls to the JSON API, with the token that the sign-in link handed over.

import type { Text } from '../../../util/text.ts';
import type { Refusal } from '../../shapes.ts';
import { pageTexts as texts } from '../texts/page.ts';

const tokenKey = 'errand.token';

/** Every port of a host gets its cookies, while storage belongs to this port alone. */
export function takeToken(): void {
  const token = /(?:^|; )errand_handover=([\w-]+)/.exec(document.cookie)?.[1];
  if (!token) return;
  localStorage.setItem(tokenKey, token);
  // biome-ignore lint/suspicious/noDocumentCookie: the Cookie Store API is missing on plain HTTP.
  document.cookie = 'errand_handover=; Path=/; Max-Age=0';
}

export class Failure extends Error {
  readonly text: Text;
  /** Absent when nothing answered. */
  readonly status?: number;

  constructor(text: Text, status?: number) {
    super(text.en);
    this.text = text;
    this.status = status;
  }
}

export const asFailure = (error: unknown): Failure =>
  error instanceof Failure ? error : new Failure(texts.unreachable);

export async function request(path: string, init: RequestInit = {}): Promise<Response> {
  const headers = { authorization: `Bearer ${localStorage.getItem(tokenKey)}`, 'content-type': 'application/json' };
  const response = await fetch(`/api${path}`, { ...init, headers: { ...headers, ...init.headers } });
  if (response.ok) return response;
  const { status } = response;
  const { error }: Partial<Refusal> = await response.json().catch(() => ({}));
  if (error?.en) throw new Failure(error, status);
  // Errand explains each of its refusals, so this one is a proxy's.
  throw status >= 500 ? new Failure(texts.unreachable) : new Failure(texts.proxyRefused(status), status);
}

/** The last request to each path that may or may not have been carried out. */
const inDoubt = new Map<string, { body: string; key: string }>();

/** A request that is made again after its answer was lost has the same key, so the server does it once. */
export async function post<Answer>(path: string, fields: object): Promise<Answer> {
  const body = JSON.stringify(fields);
  const earlier = inDoubt.get(path);
  inDoubt.delete(path);
  // `randomUUID` is missing on plain HTTP.
  const key = earlier?.body === body ? earlier.key : crypto.getRandomValues(new Uint32Array(4)).join('-');
  try {
    return await (await request(path, { method: 'POST', body, headers: { 'idempotency-key': key } })).json();
  } catch (error) {
    inDoubt.set(path, { body, key });
    throw error;
  }
}

export async function read<Answer>(path: string): Promise<Answer> {
  return (await request(path)).json();
}

/** A path with each value escaped, as in route`/sessions/${id}`. */
export function route(parts: TemplateStringsArray, ...values: (string | number)[]): string {
  return String.raw(parts, ...values.map(encodeURIComponent));
}
