// Turns what an MCP tool returned into text. What is no text joins the chat's attachments, and can be sent on.
import { join } from 'node:path';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/sdk/types.js';
import type { ConfigFile } from '../../config/config.ts';
import type { Scope } from '../../session/scope.ts';
import { stableId } from '../../util/ids.ts';
import { attachmentsFolder, keepPrivately } from '../output/outputs.ts';
import { mcpPrompts as prompts } from './prompts.ts';

export async function textOf(config: ConfigFile, scope: Scope, result: CallToolResult): Promise<string> {
  async function save(base64: string, mediaType = 'application/octet-stream'): Promise<string> {
    const extension = /\/([a-z\d]{1,5})\b(?!-)/.exec(mediaType)?.[1] ?? 'bin';
    const folder = attachmentsFolder(config.values.dataDir, scope.session.rootId);
    const path = join(folder, `${stableId('mcp', base64)}.${extension}`);
    await keepPrivately(path, Buffer.from(base64, 'base64'));
    return prompts.saved(mediaType, path);
  }

  async function read(block: ContentBlock): Promise<string> {
    if (block.type === 'text') return block.text;
    if (block.type === 'resource_link') return `${block.name}: ${block.uri}`;
    if (block.type !== 'resource') return save(block.data, block.mimeType);
    const { resource } = block;
    return 'text' in resource ? resource.text : save(resource.blob, resource.mimeType);
  }

  const { content, structuredContent } = result;
  const parts = await Promise.all(content.map(read));
  // A server that gives both says the same thing twice.
  const hasText = content.some(({ type }) => type === 'text');
  if (structuredContent && !hasText) parts.push(JSON.stringify(structuredContent));
  return parts.join('\n');
}
