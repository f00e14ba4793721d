import type { Core } from '../core.ts';
import type { Feature } from '../feature.ts';
import { attachmentHandlers, postWithAttachments } from './attachments.ts';
import { attachmentsOf } from './download.ts';
import { previewsTable } from './leftovers.ts';
import { Previews } from './previews.ts';
import { sendFile } from './send-file.ts';
import { transcriptionModel, visionModel } from './settings.ts';
import { Writers } from './writing.ts';

export function mediaFeature(core: Core): Feature {
  const writers = new Writers(core);
  const previews = new Previews(core);
  return {
    name: 'media',
    schema: [previewsTable],
    settings: [visionModel, transcriptionModel],
    tools: [sendFile(core)],
    errands: attachmentHandlers(core),
    attach: (incoming, input) =>
      attachmentsOf(incoming).length > 0 ? postWithAttachments(core, incoming, input) : undefined,
    start: () => previews.start(),
    connected: (platform) => previews.removeLeftovers(platform),
    stop() {
      writers.stop();
      return previews.stop();
    },
    beforeModel: (scope) => void writers.begin(scope),
    streaming: (scope, text) => writers.stream(scope, text),
    replied: (scope) => writers.replied(scope),
    turnEnded: (scope) => writers.end(scope),
  };
}
