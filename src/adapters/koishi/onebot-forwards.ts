// QQ gives a forwarded chat as an id, so its messages have to be fetched.
import type { h as Element } from 'koishi';
import { shared } from '../shared.ts';
import type { Bot } from './dialect.ts';
import { h } from './plugins.ts';
import { sharedElements, sharedIn } from './shared.ts';

interface Segment {
  type: string;
  data: Record<string, unknown>;
}

/** The standard wraps each message in a `node` segment, and most implementations do not. */
interface Node {
  data?: Node;
  nickname?: string;
  sender?: { nickname?: string };
  content?: string | Segment[];
  message?: string | Segment[];
}

const mostMessages = 200;
const deepest = 3;

function wordsOf({ type, data }: Segment, depth: number): string {
  if (type === 'text') return String(data.text);
  if (type === 'at') return `@${data.name ?? data.qq}`;
  if (type === 'forward' && Array.isArray(data.content) && depth < deepest)
    return `\n${linesOf(data.content, depth + 1).join('\n')}`;
  return sharedIn(h(type, data))[0]?.text ?? `[${type}]`;
}

function linesOf(nodes: Node[], depth = 1): string[] {
  const lines = nodes.slice(0, mostMessages).map((node) => {
    const { sender, nickname = sender?.nickname, content, message = content ?? '' } = node.data ?? node;
    const words = typeof message === 'string' ? message : message.map((segment) => wordsOf(segment, depth)).join('');
    return `${nickname ?? 'Someone'}: ${words}`;
  });
  return nodes.length > mostMessages
    ? [...lines, `[${nodes.length - mostMessages} more messages are left out.]`]
    : lines;
}

async function opened(bot: Bot, element: Element): Promise<Element> {
  const { id, content } = element.attrs;
  try {
    const found = Array.isArray(content)
      ? { messages: content }
      : await bot.internal._get('get_forward_msg', { id, message_id: id });
    return sharedElements(shared('forward', linesOf(found.messages ?? found.message)))[0] ?? element;
  } catch {
    // It stays a forward that cannot be read, and its sender is told so.
    return element;
  }
}

/** Puts the words of each forwarded chat in its place. */
export async function openForwards(bot: Bot, elements: Element[] = []): Promise<void> {
  for (const [index, element] of elements.entries())
    if (element.type === 'forward') elements[index] = await opened(bot, element);
}
