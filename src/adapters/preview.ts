import { DeliveryError, type Preview } from './adapter.ts';

interface PreviewCalls<Chunk> {
  /** Renders the Markdown, and gives the last chunk of it. */
  render(markdown: string): Promise<Chunk | undefined>;
  send(chunk: Chunk): Promise<string>;
  edit(messageId: string, chunk: Chunk): Promise<void>;
}

/** A preview that is a real message, sent once and then edited. Updates within `pauseMs` of the last are skipped. */
export function messagePreview<Chunk>({ render, send, edit }: PreviewCalls<Chunk>, pauseMs = 0): Preview {
  let messageId: string | undefined;
  let quietUntil = 0;
  return {
    async update(markdown) {
      const chunk = performance.now() >= quietUntil && (await render(markdown));
      if (!chunk) return;
      quietUntil = performance.now() + pauseMs;
      if (messageId) return edit(messageId, chunk);
      messageId = await send(chunk).catch((error) => {
        // Each further try could leave another copy that nobody can remove.
        if (error instanceof DeliveryError && error.failure.kind === 'unconfirmed') quietUntil = Infinity;
        throw error;
      });
    },
    get messageId() {
      return messageId;
    },
  };
}
