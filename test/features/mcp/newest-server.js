// An MCP server that refuses every revision but the newest. Run as a program, it speaks on stdio.
import { McpServer } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const text = (words) => ({ content: [{ type: 'text', text: words }] });

export function build() {
  const server = new McpServer({ name: 'newest', version: '1' });
  const inputSchema = z.object({ region: z.string().meta({ 'x-mcp-header': 'Region' }) });
  server.registerTool('weather', { inputSchema }, ({ region }) => text(`Rain in the ${region}`));
  server.registerTool('grow', {}, () => {
    server.registerTool('grown', {}, () => text('grown'));
    return text('growing');
  });
  return server;
}

if (process.argv[1] === import.meta.filename) serveStdio(build, { legacy: 'reject' });
