import type { Adapter, Attachment } from './adapter.ts';

/** An attachment as it is stored, without its function. */
export type StoredAttachment = Omit<Attachment, 'download'>;

/** Makes a stored attachment one that can be downloaded again, if its adapter gave a `ref`. */
export function restoreAttachment(stored: StoredAttachment, adapter: Adapter | undefined): Attachment {
  const { ref } = stored;
  return {
    ...stored,
    async download(signal) {
      if (ref === undefined || !adapter?.download) throw new Error('Its adapter cannot fetch it after a restart.');
      return adapter.download(ref, signal);
    },
  };
}
