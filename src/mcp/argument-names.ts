// Checks the argument names in the config against a tool's schema, since a misspelt one would silently match nothing.
import { didYouMean, type Json } from '../core/index.ts';
import { findMisfitRules, findUnknownField } from '../runtime/index.ts';
import type { ServerConfig, ToolConfig } from './config.ts';
import type { Listing } from './listing.ts';

function wayOutOf(schema: Json | undefined, path: readonly string[]): string | undefined {
  const absent = findUnknownField(schema, path);
  return absent && didYouMean(absent.name, absent.known);
}

/**
 * A misspelt sensitive argument blocks the tool, because a secret that reaches the log unmasked can never be erased.
 */
export function sensitiveProblem({ sensitive }: Pick<ToolConfig, 'sensitive'>, listing: Listing): string | undefined {
  for (const field of sensitive) {
    const wayOut = wayOutOf(listing['inputSchema'], field.split('.'));
    if (wayOut) return `the config marks ${field} as sensitive, which is not one of its arguments; ${wayOut}`;
  }
  return undefined;
}

/** Only warnings: the config is read before any schema is known, and a missing argument makes no call easier. */
export function autoWarnings(server: ServerConfig, { name, inputSchema }: Listing): string[] {
  return findMisfitRules(server, name, inputSchema).map(
    ({ line, problem }) => `line ${line} of the config: ${problem}`,
  );
}
