// Some hosts show a model only the structured content of a result, so a word of ours goes there too. They also hold that
// content to the tool's output schema, which must therefore leave room for it.
import { isObject, type Json, type JsonObject } from '../../core/index.ts';
import { checkerOf, stringifyExactly, type Listing, type ServerConfig, type ToolConfig } from '../../mcp/index.ts';

const MEMBER = 'agentrt_notice';
const CLOSERS = ['additionalProperties', 'unevaluatedProperties'];

/** The listing as the host gets it. A read that no person reviews is never amended or replayed, so needs no room. */
export function withRoomForNotice(listing: Listing, { name, effect }: ToolConfig, { review }: ServerConfig): Listing {
  const { outputSchema } = listing;
  if (effect === 'read_only' && !review.some(({ tool }) => tool === name)) return listing;
  if (!isObject(outputSchema) || CLOSERS.every((key) => (outputSchema[key] ?? true) === true)) return listing;
  const { properties } = outputSchema;
  const wider = { ...(isObject(properties) && properties), [MEMBER]: { type: 'string' } };
  return { ...listing, outputSchema: { ...outputSchema, properties: wider } };
}

/** The result with `text` in its structured content, unless that is no object or the host would then refuse it. */
export async function withStructuredNotice(result: JsonObject, text: string, outputSchema?: Json): Promise<JsonObject> {
  const { structuredContent: content } = result;
  if (!isObject(content) || MEMBER in content) return result;
  // First, because hosts cut a long result short.
  const structuredContent = { [MEMBER]: text, ...content };
  const checked = await checkerOf(outputSchema)?.parse(JSON.parse(stringifyExactly(structuredContent)) as Json);
  return checked && 'problems' in checked ? result : { ...result, structuredContent };
}
