/** `safe` needs level 0, `sensitive` 1, `restricted` 2, and `dangerous` 2 with the owner's confirmation. */
export const risks = ['safe', 'sensitive', 'restricted', 'dangerous', 'owner'] as const;
