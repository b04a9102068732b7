export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

/**
 * Matches a well-formed URL up to its `?options`. An `@` inside the options must not be taken for the password's end.
 */
const BEFORE_OPTIONS = /^[^:]+:\/\/(?:[^/?#]*@)?(?:[\w.%-]*|\[[\da-f:]+\])(?::\d+)?\/[\w.%-]*(?=\?\w+=)/i;

/**
 * A database's location without its password, fit to print. It works on the text, because a URL parser would leave in
 * part of a password that has an unescaped `#`, `/` or `@`. A user's name may hold an `@` too, as on hosted servers.
 */
export function withoutPassword(location: string): string {
  if (!location.includes('://')) return location;
  const text = location.replace(/(?<=[?&])(?:ssl)?password=[^&]*&?/gi, '').replace(/[?&]$/, '');
  const start = BEFORE_OPTIONS.exec(text)?.[0] ?? text;
  return start.replace(/^([^:]+:\/\/[^:/]*):.*@/s, '$1@') + text.slice(start.length);
}
