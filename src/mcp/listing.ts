// A tool as its server describes it.
import { specTypeSchemas } from '@modelcontextprotocol/client';
import { hashOf, isObject, messageOf, type Effect, type Json, type JsonObject } from '../core/index.ts';
import { fromJsonSchema, type Schema } from '../runtime/index.ts';
import { TOOL_NAME } from './config.ts';
import { mendSchema } from './mend-schema.ts';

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

/** A tool as it is shown to a host or a model, with the checker of its arguments; or else why it is blocked. */
export type Offer = { readonly listing: Listing; readonly input: Schema } | { readonly problem: string };

/** Drafts that hosts no longer read. */
const isOld = ({ $schema }: JsonObject): boolean => typeof $schema === 'string' && /draft-0[0-4]/.test($schema);

/** Nothing if the schema does not load as it stands. */
export function checkerOf(schema: Json | undefined): Schema | undefined {
  try {
    return isObject(schema) && !isOld(schema) ? fromJsonSchema(schema, { foreign: true }) : undefined;
  } catch {
    return undefined;
  }
}

const isWellFormed = (listing: JsonObject): boolean => !specTypeSchemas.Tool['~standard'].validate(listing).issues;

function inputOf({ name, inputSchema }: Listing): Schema {
  const given = inputSchema ?? {};
  if (!isObject(given)) throw new Error('it is not an object');
  const asItStands = isWellFormed({ name, inputSchema: given }) && checkerOf(given);
  return asItStands || fromJsonSchema({ ...mendSchema(given), type: 'object' }, { foreign: true });
}

/**
 * Checks a listing. Hosts discard a whole list if one tool in it is malformed, so the schema of its arguments is
 * mended if need be, and any other member that is unsound is left out.
 */
export function inspect(listing: Listing): Offer {
  const { name } = listing;
  if (!TOOL_NAME.test(name)) return { problem: 'its name is not 1 to 128 letters, digits or any of _ . : / -' };
  if (pinOf(listing) === '') return { problem: 'its definition is not well-formed JSON' };
  try {
    const input = inputOf(listing);
    const members = Object.entries({ ...listing, inputSchema: input.json }).filter(
      ([key, value]) =>
        isWellFormed({ name, inputSchema: { type: 'object' }, [key]: value }) &&
        (key !== 'outputSchema' || checkerOf(value)),
    );
    return { listing: Object.fromEntries(members) as Listing, input };
  } catch (error) {
    return { problem: `its schema is broken: ${messageOf(error)}` };
  }
}
