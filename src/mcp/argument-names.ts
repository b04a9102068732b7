// Checks the argument names in the config against a tool's schema, since a misspelt one would silently match nothing.
import { didYouMean, type Json } from '../core/index.ts';
import { listRules } from '../permissions/rules/index.ts';
import { findUnknownField } from '../runtime/index.ts';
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

/** A misspelt argument in a rule is only a warning, because a missing one makes no call easier. */
export function autoWarnings(server: ServerConfig, { name, inputSchema }: Listing): string[] {
  return listRules(server)
    .filter(({ tool }) => tool === name)
    .flatMap(({ key, names, line }) =>
      names.flatMap((argument) => {
        const wayOut = wayOutOf(inputSchema, argument.split('.'));
        return wayOut
          ? [`the ${key} rule at line ${line} names ${argument}, which ${name} does not take; ${wayOut}`]
          : [];
      }),
    );
}
