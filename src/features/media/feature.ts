import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { Previews, previewsTable } from '../../gateway/outbound/previews.ts';
import { Writers } from '../../gateway/outbound/writing.ts';
import { attachmentHandlers } from './attachments.ts';
import { attachmentsOf } from './download.ts';
import { downloadsTable, Fetcher, postWithAttachments } from './fetcher.ts';
import { sendFile } from './send-file.ts';
import { chatQuota, personQuota, transcriptionModel, visionModel } from './settings.ts';
import { Uploads, uploadsTable } from './uploads.ts';

export function mediaFeature(core: Core): Feature {
  const writers = new Writers(core);
  const previews = new Previews(core);
  const uploads = new Uploads(core);
  const fetcher = new Fetcher(core, uploads);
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
    },
    connected(platform) {
      fetcher.connected(platform);
      return previews.removeLeftovers(platform);
    },
    stop() {
      fetcher.stop();
      writers.stop();
      return previews.stop();
    },
    beforeModel: (scope) => void writers.begin(scope),
    streaming: (scope, text) => writers.stream(scope, text),
    replied: (scope) => writers.replied(scope),
    turnEnded: (scope) => writers.end(scope),
  };
}
