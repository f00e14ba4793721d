import { figure } from './figure.ts';
import type { Text } from './text.ts';

/** Writes US dollars to the millionth, without needless zeros: $1,250.00 or $0.000375. Only nothing is $0.00. */
export function dollars(amount: number): string {
  const [whole, fraction = ''] = amount.toFixed(amount > 0 && amount < 1e-6 ? 9 : 6).split('.');
  return `$${figure(Number(whole))}.${fraction.replace(/0+$/, '').padEnd(2, '0')}`;
}

/** A sum that lacks the price of some calls says so. */
export function costText({ cost, unpriced }: { cost: number; unpriced: boolean }): Text {
  const known = dollars(cost);
  if (!unpriced) return { en: known, zh: known };
  return cost > 0 ? { en: `${known} + unknown`, zh: `${known} + 未知` } : { en: 'unknown', zh: '未知' };
}
