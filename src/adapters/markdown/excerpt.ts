// Excerpts from either end of a Markdown text. A code fence that the cut goes through is closed or reopened.

/** The fence that is open at the end of `text`, if one is. */
function openFence(text: string): string | undefined {
  let open: string | undefined;
  // Backticks that close on the same line are inline code.
  for (const [, fence = '', info] of text.matchAll(/^ {0,3}(`{3,}(?!.*`)|~{3,})(.*)$/gm)) {
    if (!open) open = fence;
    else if (fence.startsWith(open) && !info?.trim()) open = undefined;
  }
  return open;
}

/** About the first `length` characters, up to the end of a line where there is one near. */
export function openingOf(text: string, length: number): string {
  if (text.length <= length) return text;
  const lineEnd = text.lastIndexOf('\n', length);
  const head = text.slice(0, lineEnd > length / 2 ? lineEnd : length).replace(/[\ud800-\udbff]$/, '');
  return [head, openFence(head), '…'].filter(Boolean).join('\n');
}

/** About the last `length` characters, from the start of a line where there is one near. */
export function endingOf(text: string, length: number): string {
  if (text.length <= length) return text;
  const lineStart = text.indexOf('\n', text.length - length) + 1;
  const cut = lineStart > 0 && lineStart < text.length - length / 2 ? lineStart : text.length - length;
  const tail = text.slice(cut).replace(/^[\udc00-\udfff]/, '');
  return ['…', openFence(text.slice(0, cut)), tail].filter(Boolean).join('\n');
}
