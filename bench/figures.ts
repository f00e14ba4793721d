export interface Figure {
  name: string;
  value: string;
  goal?: string;
  met?: boolean;
}

export function percentile(values: readonly number[], percent: number): number {
  if (values.some(Number.isNaN)) return Number.NaN;
  const sorted = [...values].sort((a, b) => a - b);
  return sorted[Math.floor((sorted.length * percent) / 100)] ?? Number.NaN;
}

export const median = (values: readonly number[]): number => percentile(values, 50);

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median time of doing it this many times, one after another. */
export async function medianTime(times: number, work: (index: number) => Promise<unknown>): Promise<number> {
  const taken: number[] = [];
  for (let index = 0; index < times; index++) taken.push(await timed(() => work(index)));
  return median(taken);
}

export const rounded = (value: number): string => Number(value.toPrecision(3)).toLocaleString('en');

type Bound = { atMost: number } | { atLeast: number };

function judged(value: number, bound: Bound, unit: string): Pick<Figure, 'goal' | 'met'> {
  return 'atMost' in bound
    ? { goal: `≤ ${bound.atMost} ${unit}`, met: value <= bound.atMost }
    : { goal: `≥ ${bound.atLeast} ${unit}`, met: value >= bound.atLeast };
}

export function amount(name: string, value: number, unit: string, bound?: Bound): Figure {
  return { name, value: `${rounded(value)} ${unit}`, ...(bound && judged(value, bound, unit)) };
}

/** A value beside the one that it is measured against, in the same run. */
export function ratio(name: string, value: number, base: number, unit: string, bound?: Bound): Figure {
  const shown = `${rounded(value)} against ${rounded(base)} ${unit}: ${(value / base).toFixed(2)} ×`;
  return { name, value: shown, ...(bound && judged(value / base, bound, '×')) };
}
