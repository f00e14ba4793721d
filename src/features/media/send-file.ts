import { isUtf8 } from 'node:buffer';
import { basename } from 'node:path';
import * as z from 'zod';
import { maxUploadBytes } from '../../adapters/files.ts';
import type { Address } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { send } from '../../session/outbox.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { maskInPieces, tracesOf } from '../../util/disguises.ts';
import { UserError } from '../../util/errors.ts';
import { oneLine } from '../../util/strings.ts';
import { textualFormatOf } from '../documents/plain-text.js';
import { searchDocument } from '../documents/read.ts';
import { intentOnPath, readingGrant, riskOfReading } from '../workspace/grants.ts';
import { enterWorkspace, readInside } from '../workspace/paths.ts';
import { fileGroup } from '../workspace/prompts.ts';
import { keepForSending } from './outgoing.ts';

const prompts = {
  queued: (name: string, masked: boolean): string =>
    `${name} is on its way to the chat.${masked ? ' Configured secrets are hidden in the copy that is sent.' : ''}`,
  either: 'Give either path, or name and content.',
  empty: 'That file is empty, so it was not sent.',
  holdsSecret: 'That file holds a configured secret, so it was not sent.',
  unsearched: 'That file unpacks to too much to be searched for secrets, so it was not sent. Send it in smaller parts.',
};

const longestName = 200;

async function maskedText(content: Buffer, secrets: readonly string[]): Promise<Buffer> {
  const text = content.toString();
  const masked = await maskInPieces(text, secrets);
  return masked === text ? content : Buffer.from(masked);
}

/** Masking would ruin any file but plain text, so such a one is refused. */
async function withoutSecrets({ config: { secrets } }: Core, original: Buffer, signal: AbortSignal): Promise<Buffer> {
  if (secrets.length === 0) return original;
  const isText = isUtf8(original) && !original.includes(0);
  const content = isText ? await maskedText(original, secrets) : original;
  if (isText && !textualFormatOf(content)) return content;
  const found = await searchDocument(content, tracesOf(secrets), signal);
  if (found === false) return content;
  throw new UserError(found ? prompts.holdsSecret : prompts.unsearched);
}

interface Prepared {
  file: { name: string; path: string };
  masked: boolean;
  changes: Change[];
}

async function prepare(core: Core, scope: CallScope, name: string, original: Buffer): Promise<Prepared> {
  if (original.length === 0) throw new UserError(prompts.empty);
  const content = await withoutSecrets(core, original, scope.signal);
  const { path, changes } = await keepForSending(core, scope, content);
  return {
    file: { name: oneLine(basename(core.mask(name)), longestName), path },
    masked: content !== original,
    changes,
  };
}

export async function prepareFile(
  core: Core,
  scope: CallScope,
  given: string,
  { platform }: Address,
  name = given,
): Promise<Prepared> {
  const workspace = await enterWorkspace(core.config, scope);
  return prepare(core, scope, name, await readInside(workspace, given, maxUploadBytes(platform)));
}

export function sendFile(core: Core): Tool {
  return tool({
    name: 'send_file',
    description: 'Send a file to this chat: a workspace file by path, or new text such as a CSV by name and content.',
    group: fileGroup,
    listedIn: ['run'],
    input: z
      .object({ path: z.string().optional(), name: z.string().trim().optional(), content: z.string().optional() })
      .refine(({ path, name, content }) => (path ? !content : name && content !== undefined), prompts.either),
    // Text that the model writes into a file is no more than it could say in the chat.
    risk: 'safe',
    riskOf: ({ path }, scope) => (path ? riskOfReading(core.config, scope, path) : 'safe'),
    nature: 'reads',
    grant: readingGrant,
    intent: ({ path }, scope) => (path ? intentOnPath(core.config, scope, 'file', path) : {}),
    repeatable: true,
    once: true,
    offered: ({ session }) => !session.parentId || session.kind === 'run',
    async run({ path, name, content = '' }, scope) {
      const { address } = scope.session;
      const { file, masked, changes } = await (path
        ? prepareFile(core, scope, path, address, name || path)
        : prepare(core, scope, String(name), Buffer.from(content)));
      return { result: prompts.queued(file.name, masked), effects: [...changes, ...send(address, { text: '', file })] };
    },
  });
}
