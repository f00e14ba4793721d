// Reads a message much as Discord's client does, to tell what people would see. It shares no code with the renderer.

type Rule = [name: string, pattern: RegExp, nested?: 'nested'];

const rules: Rule[] = [
  ['', /\\([^0-9A-Za-z\s])/y],
  ['block', /```(?:[\w+#.-]+\n)?\n*([\s\S]+?)\n*```/y],
  ['code', /``([\s\S]*?[^`])``(?!`)/y],
  ['code', /`([^`]+)`(?!`)/y],
  ['', /<(https?:\/\/[^ >]+)>/y],
  ['embed', /(https?:\/\/[^\s<]+)/y],
  ['link', /\[((?:\\[\s\S]|[^\\[\]])+)\]\(<[^>\s]+>\)/y, 'nested'],
  ['italic', /\*(?=\S)((?:\*\*|\\[\s\S]|[^*\\])+?)\*(?!\*)/y, 'nested'],
  ['bold', /\*\*((?:\\[\s\S]|[^\\])+?)\*\*(?!\*)/y, 'nested'],
  ['strike', /~~((?:\\[\s\S]|[^\\])+?)~~/y, 'nested'],
  ['foreign', /(<[@#:/ta][^>]*>|@everyone|@here|:\w+:|\|\||_|(?<=^ *)(?:#+ |-#? |>+ |\d+\. ))/my],
];

/** `found` names each kind of markup that took effect. `foreign` and `embed` are kinds that Errand never writes. */
export function readDiscord(content: string) {
  const found = new Set<string>();
  const read = (source: string): string => {
    let text = '';
    for (let at = 0; at < source.length; ) {
      const matches = rules.flatMap(([name, pattern, nested]) => {
        pattern.lastIndex = at;
        const match = pattern.exec(source);
        return match ? [{ name, nested, length: match[0].length, inner: match[1] }] : [];
      });
      // Of bold and italic, the longer match wins.
      const [first, second] = matches;
      const best = second?.name === 'bold' && second.length > first.length ? second : first;
      if (best?.name) found.add(best.name);
      text += best ? (best.nested ? read(best.inner) : best.inner) : source[at];
      at += best?.length ?? 1;
    }
    return text;
  };
  // Quote marks count everywhere but in a code block that began outside a quote.
  const unquoted = content.replace(/(^ *```[^\n]*\n[\s\S]*?\n```$)|^ *> /gm, (_mark, block) => {
    if (!block) found.add('quote');
    return block ?? '';
  });
  return { text: read(unquoted).replaceAll('\u200b', ''), found: [...found].sort() };
}
