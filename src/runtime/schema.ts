import { createRequire } from 'node:module';
import type { StandardJSONSchemaV1, StandardSchemaV1 } from '@standard-schema/spec';
import type { Ajv, ErrorObject, Options } from 'ajv';
import { isObject, type Json, type JsonObject } from '../core/index.ts';
import { findMisspeltKeyword } from './schema-keywords.ts';

export type StandardSchema<Args> = StandardSchemaV1<unknown, Args> & StandardJSONSchemaV1<unknown, Args>;
export type JsonSchema = Readonly<Record<string, unknown>> & { readonly '~standard'?: never };

type Parsed = { readonly value: unknown } | { readonly problems: readonly string[] };

export interface Schema {
  readonly json: JsonObject;
  /** Checks a value and applies defaults, leaving the value given as it was. */
  readonly parse: (value: Json) => Parsed | Promise<Parsed>;
}

const require = createRequire(import.meta.url);
const validators = new Map<string, Ajv>();
const AJV_OPTIONS: Options = {
  strict: false,
  strictNumbers: true,
  logger: false,
  useDefaults: true,
  ownProperties: true,
};

/** Anchors and classes of other languages, which JavaScript would take for plain letters. */
const MISREAD = /(?<!\\)\\[AZzhHQRpP]|\[:\w+:\]/;

/**
 * Patterns written for other languages, such as `\_`, often compile only without the Unicode flag. Throws for one that
 * JavaScript cannot follow.
 */
export function foreignRegExp(pattern: string, flags: string): RegExp {
  const [prefix = '', inline = ''] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length).replaceAll('(?P<', '(?<');
  try {
    return new RegExp(source, flags + inline);
  } catch (error) {
    if (MISREAD.test(source)) throw error;
    return new RegExp(source, inline);
  }
}

const FOREIGN_OPTIONS: Options = {
  ...AJV_OPTIONS,
  useDefaults: false,
  validateFormats: false,
  code: { regExp: Object.assign(foreignRegExp, { code: 'foreignRegExp' }) },
};

// Ajv takes longer to load than Node to start, so it is loaded by the first JSON Schema that needs it.
function ajvFor(dialect: Json | undefined, foreign: boolean): Ajv {
  const named = typeof dialect === 'string' ? dialect : '';
  const module = /draft-0[67]/.test(named) ? 'ajv' : `ajv/dist/${named.includes('2019-09') ? 2019 : 2020}.js`;
  let ajv = validators.get(`${module} ${foreign}`);
  if (!ajv) {
    ajv = new (require(module) as new (options: Options) => Ajv)(foreign ? FOREIGN_OPTIONS : AJV_OPTIONS);
    (require('ajv-formats') as (ajv: Ajv) => void)(ajv);
    validators.set(`${module} ${foreign}`, ajv);
  }
  return ajv;
}

function describe({ instancePath, message = 'is invalid', params }: ErrorObject): string {
  const extra: unknown = params['additionalProperty'] ?? params['unevaluatedProperty'] ?? params['allowedValues'];
  return `args${instancePath.replaceAll('/', '.')} ${message}${extra === undefined ? '' : ` (${JSON.stringify(extra)})`}`;
}

/**
 * Throws when the schema itself is broken. A `foreign` schema is that of another program, which has the last word:
 * its defaults are not applied, and its formats are not checked.
 */
export function fromJsonSchema(input: JsonSchema, { foreign = false } = {}): Schema {
  // Through JSON text, because bounds such as 1.79e308 are common.
  const json = JSON.parse(JSON.stringify(input)) as JsonObject;
  const slip = foreign ? undefined : findMisspeltKeyword(json);
  if (slip) throw new Error(slip);
  // An `$async` validator returns a promise, which would read as "valid".
  const { $schema, $async, ...schema } = json;
  const ajv = ajvFor($schema, foreign);
  try {
    const validate = ajv.compile(schema);
    // Ajv applies defaults in place.
    const changes = !foreign && JSON.stringify(schema).includes('"default"');
    return {
      json,
      parse(given) {
        const value: unknown = changes ? structuredClone(given) : given;
        return validate(value) ? { value } : { problems: (validate.errors ?? []).map(describe) };
      },
    };
  } finally {
    // Ajv would otherwise refuse another tool's schema that has the same $id.
    ajv.removeSchema();
  }
}

function fromStandardSchema({ '~standard': standard }: StandardSchema<unknown>): Schema {
  if (typeof standard.jsonSchema?.input !== 'function') {
    throw new Error('it cannot emit JSON Schema; use Zod 4.2 or later, or pass a JSON Schema');
  }
  // Through JSON text, because libraries put bounds such as Number.MAX_VALUE and hidden members in what they emit.
  const json = JSON.parse(JSON.stringify(standard.jsonSchema.input({ target: 'draft-2020-12' }))) as JsonObject;
  return {
    json,
    async parse(given) {
      const result = await standard.validate(structuredClone(given));
      if (!result.issues) return { value: result.value };
      return {
        problems: result.issues.map(({ path = [], message }) => {
          const keys = path.map((part) => String(typeof part === 'object' ? part.key : part));
          return `${['args', ...keys].join('.')}: ${message}`;
        }),
      };
    },
  };
}

/** For arguments that something else checks. `json` only describes them. */
export function uncheckedSchema(json: JsonObject): Schema {
  return { json, parse: (value) => ({ value }) };
}

/** Throws when the schema itself is broken. */
export function compileSchema(input: JsonSchema | StandardSchema<unknown>): Schema {
  return input['~standard'] ? fromStandardSchema(input) : fromJsonSchema(input);
}

/** With any of these, `properties` need not name every member. */
const OPENERS = ['additionalProperties', 'patternProperties', '$ref', 'allOf', 'anyOf', 'oneOf', 'if'];

/** Where `path` leaves what `schema` names, if it does. A list on the way stands for each of its items. */
export function findUnknownField(
  schema: Json | undefined,
  path: readonly string[],
): { name: string; known: string[] } | undefined {
  const [name, ...rest] = path;
  if (name === undefined || !isObject(schema)) return undefined;
  const { properties, items } = schema;
  if (!isObject(properties)) return findUnknownField(items, path);
  const known = Object.keys(properties);
  if (known.includes(path.join('.'))) return undefined;
  if (known.includes(name)) return findUnknownField(properties[name], rest);
  return known.length === 0 || OPENERS.some((key) => schema[key]) ? undefined : { name, known };
}
