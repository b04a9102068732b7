// A tool as its server describes it.
import { specTypeSchemas } from '@modelcontextprotocol/client';
import { hashOf, isObject, messageOf, type Effect, type JsonObject } from '../core/index.ts';
import { fromJsonSchema, type Schema } from '../runtime/index.ts';
import { TOOL_NAME } from './config.ts';

export type Listing = JsonObject & { readonly name: string };

/** The hash of the whole listing, including members that we do not know. Empty if it has no canonical JSON form. */
export function pinOf(listing: Listing): string {
  try {
    return `sha256:${hashOf(listing)}`;
  } catch {
    return '';
  }
}

/** The effect that the server's hints suggest, for a person to review. Only the effect in the config is enforced. */
export function proposedEffect({ annotations }: Listing): Effect {
  const { readOnlyHint, destructiveHint, openWorldHint } = isObject(annotations) ? annotations : ({} as JsonObject);
  if (destructiveHint === true) return 'destructive';
  if (readOnlyHint === true) return 'read_only';
  return openWorldHint === false ? 'local_mutation' : 'remote_mutation';
}

/** A tool with the checker of its arguments, or else why it is blocked. */
export type Offer = { readonly listing: Listing; readonly input: Schema } | { readonly problem: string };

/**
 * Checks a listing. A broken tool is not offered, because hosts discard a whole list if one tool in it is malformed.
 */
export function inspect(listing: Listing): Offer {
  if (!TOOL_NAME.test(listing.name)) return { problem: 'its name is not 1 to 128 letters, digits or any of _ . : / -' };
  if (pinOf(listing) === '') return { problem: 'its definition is not well-formed JSON' };
  const [issue] = specTypeSchemas.Tool['~standard'].validate(listing).issues ?? [];
  if (issue) {
    const path = (issue.path ?? []).map((part) => String(typeof part === 'object' ? part.key : part));
    return { problem: `its definition is malformed at ${path.join('.')}: ${issue.message}` };
  }
  try {
    const { inputSchema, outputSchema } = listing;
    if (isObject(outputSchema)) fromJsonSchema(outputSchema, { foreign: true });
    return { listing, input: fromJsonSchema(inputSchema as JsonObject, { foreign: true }) };
  } catch (error) {
    return { problem: `its schema is broken: ${messageOf(error)}` };
  }
}
