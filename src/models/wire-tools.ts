// Tools and calls, in the plain form that every provider accepts.
import { randomBytes } from 'node:crypto';
import { isObject, parseJson, sha256, type JsonObject, type ModelRequest, type ModelToolCall } from '../core/index.ts';
import { fieldsOf, listOf, stringOf, type Fields } from './fields.ts';

/** llama.cpp unrolls a bound into grammar rules, multiplies nested ones, and refuses 2,000 rules. */
const MAX_BOUND = 100;
const BOUND = /^(min|max)(Length|Items)$/;

export interface WireTool {
  readonly name: string;
  readonly description: string;
  readonly parameters: JsonObject;
}

/** Providers take 64 letters, digits, `_` and `-`. The hash keeps two names apart that differ in other characters. */
export const wireName = (name: string): string =>
  /^[\w-]{1,64}$/.test(name) ? name : `${name.replace(/[^\w-]/g, '_').slice(0, 55)}_${sha256(name).slice(0, 8)}`;

/** The properties of all the schemas. One that they describe in different ways may take any of them. */
function propertiesOf(schemas: readonly unknown[]): Fields {
  const forms = new Map<string, Set<string>>();
  for (const [name, form] of schemas.flatMap((schema) => Object.entries(fieldsOf(fieldsOf(schema)['properties']))))
    forms.set(name, (forms.get(name) ?? new Set<string>()).add(JSON.stringify(form)));
  return Object.fromEntries(
    [...forms].map(([name, texts]) => {
      const anyOf = [...texts].map((text) => parseJson(text));
      return [name, anyOf.length > 1 ? { anyOf } : anyOf[0]];
    }),
  );
}

/** One object at the top, and no large bounds. This only guides the model: the gate checks the real schema. */
export function plainSchema(schema: JsonObject): JsonObject {
  const withoutBounds = JSON.stringify(schema, (key, value: unknown) =>
    typeof value === 'number' && value > MAX_BOUND && BOUND.test(key) ? undefined : value,
  );
  const { anyOf, oneOf, allOf, ...top } = fieldsOf(parseJson(withoutBounds));
  for (const keyword of ['$schema', 'not', 'enum']) delete top[keyword];
  const properties = propertiesOf([top, ...listOf(anyOf), ...listOf(oneOf), ...listOf(allOf)]);
  return { ...top, type: 'object', properties } as JsonObject;
}

export const wireTools = ({ tools = [] }: ModelRequest): WireTool[] =>
  tools.map(({ name, description, inputSchema }) => ({
    name: wireName(name),
    description,
    parameters: plainSchema(inputSchema),
  }));

/** The `tools` member of a request to Chat Completions or Ollama. Neither takes an empty list. */
export function functionTools(request: ModelRequest): object[] | undefined {
  const tools = wireTools(request).map((tool) => ({ type: 'function', function: tool }));
  return tools.length > 0 ? tools : undefined;
}

/** Arguments come as an object, as JSON text, as that text encoded again or in a code fence, or as nothing. */
function argsOf(given: unknown): unknown {
  if (typeof given !== 'string') return given ?? {};
  const parsed = parseJson(given.trim().replace(/^```(?:json)?([^]*)```$/, '$1') || '{}');
  return parsed === undefined ? given : argsOf(parsed);
}

/** Providers refuse a history with a call whose arguments are no object. Its result tells the model what was wrong. */
export const wireArgs = (args: unknown): object => (isObject(args) ? args : {});

/** Reads the calls of one reply. One without an id of its own gets nine letters and digits, as Mistral demands. */
export function callsOf(
  given: readonly { id?: unknown; name?: unknown; arguments?: unknown }[],
  { tools = [] }: ModelRequest,
): ModelToolCall[] {
  return given.map(({ id, name, arguments: args }, index) => {
    const isOwnId = stringOf(id) !== '' && given.findIndex((other) => other.id === id) === index;
    return {
      id: isOwnId ? stringOf(id) : randomBytes(5).toString('hex').slice(1),
      tool: tools.find((tool) => wireName(tool.name) === name)?.name ?? stringOf(name),
      args: argsOf(args),
    };
  });
}
