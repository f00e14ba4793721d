// Libraries that use `fetch` read whatever a server sends into memory, for as long as it keeps sending.

/** The most that a body, or one event of a stream, may hold. */
export const largestMessage = 16 * 2 ** 20;

export const endlessMessage = 'The response has no end.';

const endsEvent = (chunk: Uint8Array): boolean => {
  const bytes = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length);
  return bytes.includes('\n\n') || bytes.includes('\n\r\n');
};

/** A `fetch` whose body fails once it is too large, or is still arriving after `longestMs`. */
export async function boundedFetch(
  input: Parameters<typeof fetch>[0],
  init?: RequestInit,
  longestMs = Number.POSITIVE_INFINITY,
): Promise<Response> {
  const deadline = performance.now() + longestMs;
  const response = await fetch(input, init);
  if (!response.body) return response;
  const isStream = response.ok && response.headers.get('content-type')?.includes('text/event-stream');
  let held = 0;
  const meter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      held = isStream && endsEvent(chunk) ? 0 : held + chunk.length;
      if (held > largestMessage || performance.now() > deadline) throw new Error(endlessMessage);
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body.pipeThrough(meter), response);
}
