import type { RichMessage } from 'grammy/types';

/**
 * The words of a rich message, a block to a line. It goes by field and not by kind of block, since there are dozens
 * of kinds and Telegram keeps adding more.
 */
export function richText(message: RichMessage): string {
  return blockText(message);
}

function blockText(block: unknown): string {
  if (!block) return '';
  if (Array.isArray(block)) return block.map(blockText).filter(Boolean).join('\n');
  const { label, summary, blocks, items, cells, caption, credit } = block as Record<string, unknown>;
  const rows = Array.isArray(cells) ? cells.map((row: unknown[]) => row.map(inlineText).join(' | ')) : [];
  const parts = [inlineText(summary), inlineText(block), blockText(blocks ?? items), ...rows];
  const text = [...parts, inlineText(caption), inlineText(credit)].filter(Boolean).join('\n');
  return label ? `${label} ${text}` : text;
}

function inlineText(node: unknown): string {
  if (typeof node === 'string') return node;
  if (!node) return '';
  if (Array.isArray(node)) return node.map(inlineText).join('');
  const { text, alternative_text, expression, url } = node as Record<string, unknown>;
  const words = inlineText(text ?? alternative_text ?? expression);
  return url && url !== words ? `${words} (${url})` : words;
}
