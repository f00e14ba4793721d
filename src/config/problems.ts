import type * as z from 'zod';
import type { Problem } from './document.ts';

export function problemsOf({ issues }: z.ZodError): Problem[] {
  const problems = issues.map((issue) => ({
    key: [
      ...(issue.path as (string | number)[]),
      ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : []),
    ],
    text: issue.message,
  }));
  // Only the first problem of each key is kept, because later ones follow from it.
  return [...new Map(problems.toReversed().map((each) => [String(each.key), each])).values()].reverse();
}
