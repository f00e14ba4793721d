import type { Core } from '../../core.ts';
import type { Feature } from '../../feature.ts';
import { previewsTable } from '../../gateway/outbound/previews.ts';
import { visionModel } from '../documents/settings.ts';
import { attachmentHandlers } from './attachments.ts';
import { draw } from './draw.ts';
import { downloadsTable, Fetcher } from './fetcher.ts';
import { clearPosted, expirePosted, forgetPosted, notePosted, postedTable } from './posted.ts';
import { readAttachment } from './read-attachment.ts';
import { sendFile } from './send-file.ts';
import { imageModel, speechModel, speechVoice, transcriptionModel } from './settings.ts';
import { answerByVoice, speechHandler } from './speech.ts';
import { chatQuota, personQuota, Uploads, uploadsTable } from './uploads.ts';

export function mediaFeature(core: Core): Feature {
  const uploads = new Uploads(core);
  const fetcher = new Fetcher(core, uploads);
  return {
    name: 'media',
    // The first step was released here, so it stays, although the table is the gateway's.
    schema: [previewsTable, uploadsTable, downloadsTable, postedTable],
    settings: [visionModel, transcriptionModel, imageModel, speechModel, speechVoice, personQuota, chatQuota],
    tools: [sendFile(core), readAttachment(core), draw(core)],
    handlers: [...attachmentHandlers(core, uploads), speechHandler(core)],
    turnEnded: answerByVoice,
    heard: notePosted,
    revised: (event) => (event.type === 'inbound:deletion' ? forgetPosted(event) : undefined),
    clearing: async ({ session }) => [clearPosted(session.id), ...(await uploads.clear(session.id))],
    tidy: async (now) => [expirePosted(now), ...(await uploads.expire(now))],
    start: () => fetcher.start(),
    stop: () => fetcher.stop(),
  };
}
