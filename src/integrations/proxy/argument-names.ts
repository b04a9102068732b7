// Holds the arguments that the config names against a tool's schema, since a misspelt one would silently match nothing.
import { isObject, type Json } from '../../core/index.ts';
import { didYouMean } from '../../permissions/index.ts';
import type { ServerConfig, ToolConfig } from './config.ts';
import type { Listing } from './listing.ts';

/** With any of these, `properties` need not name every member. */
const OPENERS = ['additionalProperties', 'patternProperties', '$ref', 'allOf', 'anyOf', 'oneOf', 'if'];

/** The way out, if `schema` surely has nothing at `path`. A list on the way stands for each of its items. */
function absence(schema: Json | undefined, path: readonly string[]): string | undefined {
  const [name, ...rest] = path;
  if (name === undefined || !isObject(schema)) return undefined;
  const { properties, items } = schema;
  if (!isObject(properties)) return absence(items, path);
  const known = Object.keys(properties);
  if (known.includes(path.join('.'))) return undefined;
  if (known.includes(name)) return absence(properties[name], rest);
  return known.length === 0 || OPENERS.some((key) => schema[key]) ? undefined : didYouMean(name, known);
}

/** It blocks the tool: what once reached the log unmasked can never be erased. */
export function sensitiveProblem({ sensitive }: Pick<ToolConfig, 'sensitive'>, listing: Listing): string | undefined {
  for (const field of sensitive) {
    const wayOut = absence(listing['inputSchema'], field.split('.'));
    if (wayOut) return `the config marks ${field} as sensitive, which is not one of its arguments; ${wayOut}`;
  }
  return undefined;
}

/** Only worth a warning: calls that such a rule was meant to cover wait for approval. */
export function autoWarnings({ auto }: ServerConfig, { name, inputSchema }: Listing): string[] {
  return auto
    .filter(({ tool }) => tool === name)
    .flatMap(({ when, line }) =>
      Object.keys(when).flatMap((argument) => {
        const wayOut = absence(inputSchema, [argument]);
        return wayOut
          ? [`the auto rule at line ${line} names ${argument}, which ${name} does not take; ${wayOut}`]
          : [];
      }),
    );
}
