// The least that an MCP server on HTTP can be, for tests that decide what it offers.
import { startSite } from '../web/site.ts';

export const bodyOf = async (request) => Buffer.concat(await request.toArray()).toString();

export function plainServer(tools: unknown[], answer = (params) => [{ type: 'text', text: `ran ${params.name}` }]) {
  return async (request, response) => {
    if (request.method !== 'POST') return response.writeHead(405).end();
    const { id, method, params } = JSON.parse(await bodyOf(request));
    const result = {
      initialize: () => ({ ...params, capabilities: { tools: {} }, serverInfo: { name: 'plain', version: '1' } }),
      'tools/list': () => ({ tools }),
      'tools/call': () => ({ content: answer(params) }),
      ping: () => ({}),
    }[method]?.();
    response.writeHead(result ? 200 : 202, { 'content-type': 'application/json' });
    response.end(result && JSON.stringify({ jsonrpc: '2.0', id, result }));
  };
}

export const serve = async (...args) => (await startSite(plainServer(...args))).url;
