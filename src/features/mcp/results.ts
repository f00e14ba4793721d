// Turns an answer into text and pictures. Files are kept among the chat's attachments, from where they can be sent on.
import { Readable } from 'node:stream';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import type { Core } from '../../core.ts';
import { frame } from '../../session/frame.ts';
import type { CallScope, Outcome } from '../../session/tool.ts';
import { UserError } from '../../util/errors.ts';
import { randomId } from '../../util/ids.ts';
import { type Picture, readDocument } from '../documents/read.ts';
import { showInResult } from '../documents/tools.ts';
import { Uploads } from '../media/uploads.ts';

/** Further pictures of one result are only saved. */
const mostPictures = 5;

/** The file counts against the quota of a member who took part, if there is one. */
async function keep(core: Core, scope: CallScope, bytes: Buffer, name: string): Promise<string> {
  const { people } = scope.actor;
  const person = people.find((each) => !core.authority.isOwner(each)) ?? people[0] ?? { id: 'errand:mcp', name: 'MCP' };
  const chat = (await core.sessions.get(scope.session.rootId)) ?? scope.session;
  const file = { name, key: randomId(), isDocument: false, bytes: bytes.length, content: Readable.from([bytes]) };
  return new Uploads(core).keep({ chat, person, settings: await core.settings.of(chat), ...file });
}

export async function outcomeOf(core: Core, scope: CallScope, id: string, result: CallToolResult): Promise<Outcome> {
  const pictures: Picture[] = [];

  async function save(base64: string, mediaType = 'application/octet-stream'): Promise<string> {
    const bytes = Buffer.from(base64, 'base64');
    const extension = /\/([a-z\d]{1,5})\b(?!-)/.exec(mediaType)?.[1] ?? 'bin';
    let label = `[${mediaType}, not saved.]`;
    try {
      label = `[${mediaType}, saved as ${await keep(core, scope, bytes, `mcp.${extension}`)}]`;
      if (mediaType.startsWith('image/') && pictures.length < mostPictures)
        pictures.push(...(await readDocument(bytes, {}, scope.signal)).pictures);
      return label;
    } catch (error) {
      // The call has taken effect, so a full quota or a damaged picture must not make it look failed.
      if (error instanceof UserError) return `${label} ${error.message}`;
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
  const framed = (text: string): string => frame('result', { from: `MCP server ${id}` }, text);
  return {
    ...(await showInResult(core, scope, { text: parts.join('\n'), pictures }, framed)),
    isError: result.isError,
  };
}
