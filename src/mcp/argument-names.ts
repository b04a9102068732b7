// Checks the argument names in the config against a tool's schema, since a misspelt one would silently match nothing.
import { didYouMean, type Json } from '../core/index.ts';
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

/** A misspelt argument in an `auto` rule is only a warning, because its calls then wait for approval. */
export function autoWarnings({ auto }: ServerConfig, { name, inputSchema }: Listing): string[] {
  return auto
    .filter(({ tool }) => tool === name)
    .flatMap(({ when, line }) =>
      Object.keys(when).flatMap((argument) => {
        const wayOut = wayOutOf(inputSchema, [argument]);
        return wayOut
          ? [`the auto rule at line ${line} names ${argument}, which ${name} does not take; ${wayOut}`]
          : [];
      }),
    );
}
