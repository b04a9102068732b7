/** A count that a provider reported, if it is a valid one. */
export const countOf = (value: unknown): number | undefined =>
  typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : undefined;

/** Whether an HTTP status says that the same request may work later. */
export const isTransientStatus = (status: number): boolean => status === 408 || status === 429 || status >= 500;
