/** Writes 1234567 as 1,234,567. `Intl` is avoided, because its tables would be loaded for this alone. */
export const figure = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');
