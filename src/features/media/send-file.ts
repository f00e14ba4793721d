import { isUtf8 } from 'node:buffer';
import { hash } from 'node:crypto';
import { basename, join } from 'node:path';
import * as z from 'zod';
import { maxUploadBytes } from '../../adapters/files.ts';
import type { Address } from '../../chat.ts';
import type { Core } from '../../core.ts';
import { send } from '../../session/outbox.ts';
import { type CallScope, type Tool, tool } from '../../session/tool.ts';
import type { Change } from '../../store/store.ts';
import { maskDisguised } from '../../util/disguises.ts';
import { UserError } from '../../util/errors.ts';
import { stableId } from '../../util/ids.ts';
import { spellingsOf } from '../../util/secrets.ts';
import { keepPrivately, outputFolder } from '../output/outputs.ts';
import { recordSpill } from '../output/spills.ts';
import { intentOnPath, readingGrant } from '../workspace/grants.ts';
import { enterWorkspace, readInside } from '../workspace/paths.ts';
import { fileGroup } from '../workspace/prompts.ts';

const prompts = {
  queued: (name: string, masked: boolean): string =>
    `${name} is on its way to the chat.${masked ? ' Configured secrets are hidden in the copy that is sent.' : ''}`,
  empty: 'That file is empty, so it was not sent.',
  holdsSecret: 'That file holds a configured secret, so it was not sent.',
};

/** Looking for disguised secrets in more than this would hold up the chats. */
const mostSearchedBytes = 2 * 2 ** 20;

/** Masking would ruin any file but plain text, so such a one is refused. */
function withoutSecrets({ config, mask }: Core, content: Buffer): Buffer {
  const isText = isUtf8(content) && !content.includes(0);
  const holds = (secret: string): boolean =>
    content.includes(secret) || content.includes(Buffer.from(secret, 'utf16le'));
  const isSmallText = isText && content.length <= mostSearchedBytes;
  if (!isSmallText && !spellingsOf(config.secrets).some(holds)) return content;
  if (!isText) throw new UserError(prompts.holdsSecret);
  const text = content.toString();
  const masked = isSmallText ? maskDisguised(text, config.secrets) : mask(text);
  return masked === text ? content : Buffer.from(masked);
}

/** The outbox may send a workspace file much later, so it gets a copy that no command can change. */
export async function prepareFile(
  core: Core,
  scope: CallScope,
  given: string,
  { platform }: Address,
): Promise<{ file: { name: string; path: string }; masked: boolean; changes: Change[] }> {
  const { session, now } = scope;
  const original = await readInside(await enterWorkspace(core.config, scope), given, maxUploadBytes(platform));
  if (original.length === 0) throw new UserError(prompts.empty);
  const content = withoutSecrets(core, original);
  const path = join(outputFolder(core.config.values.dataDir, session), stableId('out', hash('sha256', content)));
  await keepPrivately(path, content);
  const file = { name: core.mask(basename(given)), path };
  return { file, masked: content !== original, changes: [recordSpill(session.id, path, now)] };
}

export function sendFile(core: Core): Tool {
  return tool({
    name: 'send_file',
    description: 'Send a workspace file to this chat.',
    group: fileGroup,
    input: z.object({ path: z.string() }),
    risk: 'sensitive',
    nature: 'reads',
    grant: readingGrant,
    intent: ({ path }, scope) => intentOnPath(core.config, scope, 'file', path),
    repeatable: true,
    once: true,
    offered: ({ session }) => !session.parentId,
    async run(input, scope) {
      const { address } = scope.session;
      const { file, masked, changes } = await prepareFile(core, scope, input.path, address);
      return { result: prompts.queued(file.name, masked), effects: [...changes, ...send(address, { text: '', file })] };
    },
  });
}
