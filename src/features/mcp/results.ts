// Turns what a server answered into text. Files are kept among the chat's attachments, from where they can be sent on.
import { Readable } from 'node:stream';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import type { Core } from '../../core.ts';
import type { CallScope } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { Uploads } from '../media/uploads.ts';

/** The file counts against the quota of a member who took part, if there is one. */
async function keep(core: Core, scope: CallScope, bytes: Buffer, name: string): Promise<string> {
  const { people } = scope.actor;
  const person = people.find((each) => !core.authority.isOwner(each)) ?? people[0] ?? { id: 'errand:mcp', name: 'MCP' };
  const chat = (await core.sessions.get(scope.session.rootId)) ?? scope.session;
  const file = { name, key: randomId(), isDocument: false, bytes: bytes.length, content: Readable.from([bytes]) };
  return new Uploads(core).keep({ chat, person, settings: await core.settings.of(chat), ...file });
}

export async function textOf(core: Core, scope: CallScope, result: CallToolResult): Promise<string> {
  async function save(base64: string, mediaType = 'application/octet-stream'): Promise<string> {
    const extension = /\/([a-z\d]{1,5})\b(?!-)/.exec(mediaType)?.[1] ?? 'bin';
    try {
      return `[${mediaType}, saved as ${await keep(core, scope, Buffer.from(base64, 'base64'), `mcp.${extension}`)}]`;
    } catch (error) {
      // The call has taken effect, so a full quota must not make it look failed.
      if (error instanceof UserError) return `[${mediaType}, not saved. ${error.message}]`;
      throw error;
    }
  }

  async function read(block: ContentBlock): Promise<string> {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
    if (block.type !== 'resource') return save(block.data, block.mimeType);
    const { resource } = block;
    return 'text' in resource ? resource.text : save(resource.blob, resource.mimeType);
  }

  const { content, structuredContent } = result;
  const parts: string[] = [];
  // One at a time, so that two files cannot both take the last of a quota.
  for (const block of content) parts.push(await read(block));
  // A server that gives both says the same thing twice.
  const hasText = content.some(({ type }) => type === 'text');
  if (structuredContent !== undefined && !hasText) parts.push(JSON.stringify(structuredContent));
  return parts.join('\n');
}
