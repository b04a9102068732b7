export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

/** Up to the options of a URL that has a host and a database, after which an `@` ends no password. */
const BEFORE_OPTIONS = /^[^:]+:\/\/(?:[^/?#]*@)?(?:[\w.%-]*|\[[\da-f:]+\])(?::\d+)?\/[\w.%-]*(?=\?\w+=)/i;

/**
 * A database's location, fit to print. It goes by the text rather than by a parsed URL, because a password with an
 * unescaped `#`, `/` or `@` is just what a parser leaves in. A user's name may hold an `@` too, as on hosted servers.
 */
export function withoutPassword(location: string): string {
  if (!location.includes('://')) return location;
  const text = location.replace(/(?<=[?&])(?:ssl)?password=[^&]*&?/gi, '').replace(/[?&]$/, '');
  const start = BEFORE_OPTIONS.exec(text)?.[0] ?? text;
  return start.replace(/^([^:]+:\/\/[^:/]*):.*@/s, '$1@') + text.slice(start.length);
}
