import {
  AgentrtError,
  closest,
  deepFreeze,
  EFFECTS,
  hashOf,
  isList,
  isObject,
  messageOf,
  RISKS,
  toJson,
  type Effect,
  type Json,
  type JsonObject,
  type Risk,
  type ToolContext,
  type ToolDefinition,
  type ToolPermissions,
} from '../core/index.ts';
import { findUnknownField, compileSchema, type JsonSchema, type Schema, type StandardSchema } from './schema.ts';

export interface ToolOptions<Args> {
  readonly name: string;
  readonly description: string;
  /** JSON Schema, or a Standard Schema that can emit one, which also types `args`. */
  readonly input: StandardSchema<Args> | JsonSchema;
  readonly effect: Effect;
  /**
   * Gets frozen arguments. A throw means that the effect did not happen, unless it is an `UnknownOutcomeError` or
   * follows an abort.
   */
  readonly execute: (args: Args, context: ToolContext) => unknown;
  readonly timeoutMs?: number;
  /** Running it twice with one `idempotencyKey` has the effect of running it once, so it is retried unasked. */
  readonly idempotent?: boolean;
  /** Fields to mask and keep out of the log: `token`, or `card.number` for a nested one. */
  readonly sensitive?: readonly string[];
  readonly risk?: Risk;
  readonly permissions?: ToolPermissions;
  /** Anything else that should void approvals when it changes, such as a version of the tool's code. */
  readonly revision?: string;
}

export interface Tool {
  readonly name: string;
  readonly definition: ToolDefinition;
  /** @internal Checks raw arguments, which are frozen, and applies defaults. Never throws. */
  readonly parse: (raw: Json) => Promise<{ args: JsonObject } | { problem: string }>;
  /** @internal */
  readonly execute: (args: JsonObject, context: ToolContext) => unknown;
}

const OPTIONS = 'name description input effect execute timeoutMs idempotent sensitive risk permissions revision';

function problemIn<Args>(options: ToolOptions<Args>): string | undefined {
  const { name, description, input, effect, execute, timeoutMs, idempotent, sensitive = [], risk } = options;
  const unknown = Object.keys(options).find((key) => !OPTIONS.split(' ').includes(key));
  if (unknown) return `${unknown} is not an option; the options are ${OPTIONS.replaceAll(' ', ', ')}`;
  if (typeof name !== 'string' || !/^[\w.:/-]{1,200}$/.test(name)) {
    return 'name must be 1 to 200 letters, digits or any of _ . : / -';
  }
  if (typeof description !== 'string') return 'description must be a string';
  if (!isObject(input) && typeof input !== 'function') return 'input must be a JSON Schema or a Standard Schema';
  if (!EFFECTS.includes(effect)) return `effect must be one of ${EFFECTS.join(', ')}`;
  if (typeof execute !== 'function') return 'execute must be a function';
  if (timeoutMs !== undefined && !(Number.isSafeInteger(timeoutMs) && timeoutMs > 0)) {
    return 'timeoutMs must be a whole number above 0';
  }
  if (idempotent !== undefined && typeof idempotent !== 'boolean') return 'idempotent must be true or false';
  if (!isList(sensitive) || sensitive.some((field) => typeof field !== 'string' || field === '')) {
    return 'sensitive must be a list of field names';
  }
  if (risk !== undefined && !RISKS.includes(risk)) return `risk must be one of ${RISKS.join(', ')}`;
  return undefined;
}

async function parse(schema: Schema, raw: Json): ReturnType<Tool['parse']> {
  if (!isObject(raw)) return { problem: 'args must be an object' };
  try {
    const parsed = await schema.parse(raw);
    if ('problems' in parsed) return { problem: parsed.problems.slice(0, 5).join('; ') };
    const args = parsed.value === raw ? raw : toJson(parsed.value, 'args');
    return isObject(args) ? { args } : { problem: 'args must still be an object after parsing' };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

/** Declares a tool. Throws `invalid_tool` at once if the declaration or its schema is broken. */
export function defineTool<Args = JsonObject>(options: ToolOptions<Args>): Tool {
  const invalid = (problem: string, cause?: unknown): AgentrtError =>
    new AgentrtError('invalid_tool', `tool ${JSON.stringify(options.name)}: ${problem}`, { cause });
  const problem = problemIn(options);
  if (problem) throw invalid(problem);

  const { input, execute, idempotent = false, sensitive = [], ...declared } = options;
  let schema: Schema;
  try {
    schema = compileSchema(input);
  } catch (error) {
    throw invalid(`its input schema is unusable: ${messageOf(error)}`, error);
  }
  // A misspelt name would mask nothing, and what has reached the log can never be erased.
  for (const field of sensitive) {
    const absent = findUnknownField(schema.json, field.split('.'));
    const guess = absent && closest(absent.name, absent.known);
    if (guess) throw invalid(`sensitive names ${field}, which is not one of its arguments; did you mean ${guess}?`);
  }
  const copied = toJson({ ...declared, idempotent, sensitive }, 'tool') as unknown as ToolDefinition;
  const described = { ...copied, inputSchema: schema.json };
  return Object.freeze<Tool>({
    name: described.name,
    definition: deepFreeze({ ...described, hash: hashOf(described) }),
    parse: (raw) => parse(schema, raw),
    execute: (args, context) => execute(args as Args, context),
  });
}
