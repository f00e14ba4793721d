import type { Text } from '../../util/text.ts';

export const texts = {
  help: { en: 'MCP servers: their state, tools and sign-in', zh: '查看 MCP 服务器的状态和工具，或登录' },
  none: {
    en: 'No MCP server is set up. Add one under mcpServers in the config.',
    zh: '尚未配置 MCP 服务器。请在配置的 mcpServers 下添加。',
  },
  usage: {
    en: '/mcp NAME lists its tools. Also: /mcp restart NAME, /mcp login NAME, /mcp logout NAME.',
    zh: '/mcp 名称 可列出其工具。另有：/mcp restart 名称、/mcp login 名称、/mcp logout 名称。',
  },
  onlyInDm: {
    en: 'Send /mcp in your DM with me, since the answer may hold paths and sign-in links.',
    zh: '请在与我的私聊中发送 /mcp，因为回答可能包含路径和登录链接。',
  },
  unknown: (id: string, known: readonly string[]): Text => ({
    en: `There is no MCP server "${id}". There are: ${known.join(', ')}.`,
    zh: `没有名为“${id}”的 MCP 服务器。现有：${known.join('、')}。`,
  }),
  disabled: { en: 'disabled', zh: '已停用' },
  starting: { en: 'starting', zh: '正在启动' },
  idle: { en: 'not connected; the next call connects', zh: '未连接，下次调用时会连接' },
  connected: (tools: number, isSignedIn: boolean): Text => ({
    en: `connected${isSignedIn ? ' and signed in' : ''}, ${tools} ${tools === 1 ? 'tool' : 'tools'}`,
    zh: `已连接${isSignedIn ? '并登录' : ''}，${tools} 个工具`,
  }),
  needsSignIn: (id: string): Text => ({ en: `needs a sign-in: /mcp login ${id}`, zh: `需要登录：/mcp login ${id}` }),
  failed: (cause: string): Text => ({ en: `not working. ${cause}`, zh: `无法使用。${cause}` }),
  restarting: (id: string): Text => ({ en: `${id} is starting again.`, zh: `${id} 正在重新启动。` }),
  link: (id: string, link: string): Text => ({
    en: `The MCP server ${id} needs you to sign in:\n${link}\nIf your browser then ends on a page that does not load, copy that page's address and send it to me here.`,
    zh: `MCP 服务器 ${id} 需要你登录：\n${link}\n如果浏览器最后停在一个打不开的页面，请复制该页面的地址，在这里发给我。`,
  }),
  noOauth: (id: string): Text => ({
    en: `${id} has no sign-in. That takes a url, no Authorization header, and oauth not set to false.`,
    zh: `${id} 无需登录。登录要求配置了 url、没有 Authorization 请求头，且 oauth 不为 false。`,
  }),
  noSignIn: {
    en: 'No sign-in is waiting for that address. It may have been used already. /mcp shows the state of each server.',
    zh: '没有正在等待该地址的登录，它可能已被使用。/mcp 可查看各服务器的状态。',
  },
  signInFailed: (id: string, cause: string): Text => ({
    en: `Signing in to ${id} failed: ${cause}. /mcp login ${id} gives a new link.`,
    zh: `登录 ${id} 失败：${cause}。/mcp login ${id} 可获取新链接。`,
  }),
  signedIn: (id: string): Text => ({ en: `Signed in to ${id}.`, zh: `已登录 ${id}。` }),
  signedOut: (id: string): Text => ({
    en: `Errand has forgotten its tokens for ${id}.`,
    zh: `Errand 已删除 ${id} 的令牌。`,
  }),
};
