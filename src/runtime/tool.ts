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

/** What the gate must know of a tool, besides its name, description and input. */
export interface ToolTraits {
  readonly effect: Effect;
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

interface ToolDescription extends ToolTraits {
  readonly name: string;
  readonly description: string;
}

export interface DeclareToolOptions<Args = JsonObject> extends ToolDescription {
  /** JSON Schema, or a Standard Schema that can emit one, which also types `args`. */
  readonly input: StandardSchema<Args> | JsonSchema;
}

export interface ToolOptions<Args> extends DeclareToolOptions<Args> {
  /**
   * Gets frozen arguments. A throw means that the effect did not happen, unless it is an `UnknownOutcomeError` or
   * follows an abort.
   */
  readonly execute: (args: Args, context: ToolContext) => unknown;
}

/** The code that carries out a call. */
export interface ToolCode<Value = unknown> {
  readonly execute: (args: JsonObject, context: ToolContext) => Value | Promise<Value>;
  /** Gives the JSON to keep in place of what `execute` returned. If it throws, the call is done all the same. */
  readonly record?: (value: Value) => unknown;
  /** For code that returns its errors. One is recorded as a result, but cannot end an earlier attempt's doubt (G4). */
  readonly errorIn?: (value: Value) => string | undefined;
}

export interface Tool {
  readonly name: string;
  readonly definition: ToolDefinition;
  /** @internal Checks raw arguments, which are frozen, and applies defaults. Never throws. */
  readonly parse: (raw: Json) => Promise<{ args: JsonObject } | { problem: string }>;
  /** @internal Absent for a tool that runs somewhere else. */
  readonly code?: ToolCode | undefined;
}

const OPTIONS = 'name description input effect execute timeoutMs idempotent sensitive risk permissions revision';

function problemIn(options: ToolDescription): string | undefined {
  const { name, description, effect, timeoutMs, idempotent, sensitive = [], risk } = options;
  const unknown = Object.keys(options).find((key) => !OPTIONS.split(' ').includes(key));
  if (unknown) return `${unknown} is not an option; the options are ${OPTIONS.replaceAll(' ', ', ')}`;
  if (typeof name !== 'string' || !/^[\w.:/-]{1,200}$/.test(name)) {
    return 'name must be 1 to 200 letters, digits or any of _ . : / -';
  }
  if (typeof description !== 'string') return 'description must be a string';
  if (!EFFECTS.includes(effect)) return `effect must be one of ${EFFECTS.join(', ')}`;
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

const invalidTool = (name: string, problem: string, cause?: unknown): AgentrtError =>
  new AgentrtError('invalid_tool', `tool ${JSON.stringify(name)}: ${problem}`, { cause });

/** A tool whose schema is compiled already, or is checked in a way of the caller's own. */
export function toolWithSchema(described: ToolDescription, schema: Schema, code?: ToolCode): Tool {
  const { name, idempotent = false, sensitive = [] } = described;
  const problem = problemIn(described);
  if (problem) throw invalidTool(name, problem);
  // A misspelt name would mask nothing, and what has reached the log can never be erased.
  for (const field of sensitive) {
    const absent = findUnknownField(schema.json, field.split('.'));
    const guess = absent && closest(absent.name, absent.known);
    if (!guess) continue;
    throw invalidTool(name, `sensitive names ${field}, which is not one of its arguments; did you mean ${guess}?`);
  }
  const copied = toJson({ ...described, idempotent, sensitive }, 'tool') as unknown as ToolDefinition;
  const definition = { ...copied, inputSchema: schema.json };
  return Object.freeze<Tool>({
    name,
    definition: deepFreeze({ ...definition, hash: hashOf(definition) }),
    parse: (raw) => parse(schema, raw),
    code,
  });
}

function toolFrom<Args>({ input, ...described }: DeclareToolOptions<Args>, code?: ToolCode): Tool {
  const problem = problemIn(described);
  if (problem) throw invalidTool(described.name, problem);
  if (!isObject(input) && typeof input !== 'function') {
    throw invalidTool(described.name, 'input must be a JSON Schema or a Standard Schema');
  }
  let schema: Schema;
  try {
    schema = compileSchema(input);
  } catch (error) {
    throw invalidTool(described.name, `its input schema is unusable: ${messageOf(error)}`, error);
  }
  return toolWithSchema(described, schema, code);
}

/** A tool with its code. Throws `invalid_tool` at once if the declaration or its schema is broken. */
export function defineTool<Args = JsonObject>({ execute, ...declared }: ToolOptions<Args>): Tool {
  const tool = toolFrom(declared, { execute: (args, context) => execute(args as Args, context) });
  if (typeof execute !== 'function') throw invalidTool(tool.name, 'execute must be a function');
  return tool;
}

/** As `defineTool`, for a tool that runs somewhere else: a gate's `begin` permits its calls, and `report` records them. */
export function declareTool<Args = JsonObject>(options: DeclareToolOptions<Args>): Tool {
  if (!isObject(options)) throw invalidTool('', 'declareTool takes an object with name, description, input and effect');
  if ('execute' in options) throw invalidTool(options.name, 'declareTool takes no execute; use defineTool');
  return toolFrom(options);
}
