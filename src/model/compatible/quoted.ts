const fence = /^[ \t]*(?:[-*+] |\d+[.)] )?(`{3,}(?=[^`]*$)|~{3,})(.*)/;

/** Whether whatever follows `before` stands in Markdown's code or quotation, and so is only being shown. */
export function isQuoted(before: string): boolean {
  let open = '';
  let paragraph = '';
  const lines = before.split('\n');
  for (const line of lines) {
    const [, marks = '', rest = ''] = fence.exec(line) ?? [];
    if (open && marks.startsWith(open) && !rest.trim()) open = '';
    else if (!open && marks) open = marks;
    paragraph = open || marks || !line.trim() ? '' : `${paragraph}\n${line}`;
  }
  const hasOpenSpan = paragraph.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/gs, '').includes('`');
  return Boolean(open) || hasOpenSpan || /^( {0,3}>| {4}|\t)/.test(lines.at(-1) ?? '');
}
