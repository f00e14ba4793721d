import type { Core } from '../../core.ts';
import { type Feature, platformServed } from '../../feature.ts';
import { Previews, previewsTable } from '../../gateway/outbound/previews.ts';
import { Writers } from '../../gateway/outbound/writing.ts';
import { streamed } from '../../session/turn-steps.ts';
import { attachmentHandlers } from './attachments.ts';
import { attachmentsOf } from './download.ts';
import { downloadsTable, Fetcher, postWithAttachments } from './fetcher.ts';
import { sendFile } from './send-file.ts';
import { transcriptionModel, visionModel } from './settings.ts';
import { chatQuota, personQuota, Uploads, uploadsTable } from './uploads.ts';

export function mediaFeature(core: Core): Feature {
  const writers = new Writers(core);
  const previews = new Previews(core);
  const uploads = new Uploads(core);
  const fetcher = new Fetcher(core, uploads);
  let listeners: (() => void)[] = [];
  return {
    name: 'media',
    schema: [previewsTable, uploadsTable, downloadsTable],
    settings: [visionModel, transcriptionModel, personQuota, chatQuota],
    tools: [sendFile(core)],
    handlers: attachmentHandlers(core, uploads),
    attach(incoming, input) {
      const attachments = attachmentsOf(incoming);
      return attachments.length > 0 ? postWithAttachments(incoming, input, attachments) : undefined;
    },
    clearing: ({ session }) => uploads.clear(session.id),
    tidy: (now) => uploads.expire(now),
    start() {
      fetcher.start();
      previews.start();
      listeners = [
        core.store.on(streamed, ({ sessionId, text }) => writers.stream(sessionId, text)),
        core.store.on(platformServed, (platform) => fetcher.connected(platform)),
        core.store.on(platformServed, (platform) => previews.removeLeftovers(platform)),
      ];
    },
    stop() {
      for (const stopListening of listeners) stopListening();
      fetcher.stop();
      writers.stop();
      return previews.stop();
    },
    beforeModel: (scope) => void writers.begin(scope),
    replied: (scope) => writers.replied(scope),
    turnEnded: (scope) => writers.end(scope),
  };
}
