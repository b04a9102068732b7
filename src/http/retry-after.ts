/** The wait that a `Retry-After` header asks for, in seconds or as a date. Undefined if it is neither. */
export function parseRetryAfter(text: string | null | undefined): number | undefined {
  if (!text) return undefined;
  const ms = /^[\d.]+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isFinite(ms) ? Math.max(0, ms) : undefined;
}
