// Reads what people type or paste during set-up.

/** Takes what people paste: with quotes round it, or as a whole line of a .env file. */
export function cleaned(typed = ''): string {
  const bare = typed.replace(/[\u200b-\u200d]/g, '').trim();
  return bare.replace(/^(?:export +)?[A-Z]+_[A-Z_]+ *= *(?=[^=])/, '').replace(/^["'“”‘’`](.*)["'“”‘’`]$/, '$1');
}

export const isSecretLike = (typed: string): boolean => /^[!-~]+$/.test(typed);

/** Takes an address typed without its scheme, and gives nothing for what is none. */
export function addressIn(typed: string): string | undefined {
  const address = (typed.includes('://') ? typed : `http://${typed}`).replace(/\/+$/, '');
  return /^https?:/i.test(address) && URL.canParse(address) ? address : undefined;
}

/** People paste a model server's bare address, or that of its completions. */
export function modelServerAt(address: string): string {
  const base = address.replace(/\/chat\/completions$/, '');
  return new URL(base).pathname === '/' ? `${base}/v1` : base;
}
