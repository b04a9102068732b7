export function isPostgresUrl(location: string): boolean {
  return /^postgres(ql)?:\/\//i.test(location);
}

/**
 * A database's location, fit to print. It goes by the text rather than by a parsed URL, because a password with an
 * unescaped `#`, `/` or `@` is just what a parser leaves in.
 */
export function withoutPassword(location: string): string {
  if (!location.includes('://')) return location;
  return location
    .replace(/([?&])(?:ssl)?password=[^&]*&?/gi, '$1')
    .replace(/^([^:]+:\/\/[^:/@]*):.*@/s, '$1@')
    .replace(/[?&]$/, '');
}
