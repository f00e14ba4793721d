// What the model is told about MCP servers. Why one is down goes to the log alone, since it may name paths and hosts.
import { type Framed, frame } from '../../session/frame.ts';

const mayHaveRun = 'The call may or may not have taken effect: check before repeating it.';

export const mcpPrompts = {
  summary: 'MCP server',
  connect: 'This server has not listed its tools yet. Call this to connect, then describe the group again.',
  connected: (tools: number): string => `Connected, with ${tools} tools. Describe the group again to see them.`,
  result: (server: string, text: string): Framed => frame('result', { from: `MCP server ${server}` }, text),
  saved: (mediaType: string, path: string): string => `[${mediaType}, saved as ${path}]`,
  down: (server: string): string =>
    `The MCP server ${server} is not available, so nothing was done. The owner can see why with "errand doctor".`,
  lost: (server: string): string =>
    `The MCP server ${server} failed during the call. The next call connects again. ${mayHaveRun}`,
  tooSlow: (server: string, seconds: number): string =>
    `The MCP server ${server} did not answer within ${seconds} s. ${mayHaveRun}`,
};
