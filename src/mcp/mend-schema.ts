// Rewrites a schema of an older draft, or one with slips, as JSON Schema 2020-12. What cannot be understood is left
// for the server to check, so the result takes every value that the schema was meant to take.
import { isList, isObject, isText, type Json, type JsonObject } from '../core/index.ts';
import { foreignRegExp } from '../runtime/index.ts';

const TYPES: readonly Json[] = ['null', 'boolean', 'object', 'array', 'number', 'integer', 'string'];

function isPattern(value: Json): boolean {
  try {
    return typeof value === 'string' && Boolean(foreignRegExp(value, 'u'));
  } catch {
    return false;
  }
}

const isNumber = (value: Json): boolean => typeof value === 'number';
const isCount = (value: Json): boolean => Number.isInteger(value) && Number(value) >= 0;
const isBoolean = (value: Json): boolean => typeof value === 'boolean';

/** The keywords that are kept as they are, if their value is sound. */
const PLAIN: Readonly<Record<string, (value: Json) => boolean>> = {
  title: isText,
  description: isText,
  format: isText,
  'x-mcp-header': isText,
  default: () => true,
  const: () => true,
  examples: isList,
  enum: (value) => isList(value) && value.length > 0,
  pattern: isPattern,
  minimum: isNumber,
  maximum: isNumber,
  exclusiveMinimum: isNumber,
  exclusiveMaximum: isNumber,
  multipleOf: (value) => isNumber(value) && Number(value) > 0,
  minLength: isCount,
  maxLength: isCount,
  minItems: isCount,
  maxItems: isCount,
  minProperties: isCount,
  maxProperties: isCount,
  uniqueItems: isBoolean,
  deprecated: isBoolean,
};

/** Whether a reference leads to a definition or a property of `root`, or to `root` itself. */
function resolves(reference: string, root: JsonObject): boolean {
  if (!/^#(\/(\$defs|definitions|properties)\/[^/%~]+|\/items)*$/.test(reference)) return false;
  const step = (at: Json | undefined, key: string): Json | undefined =>
    isObject(at) && Object.hasOwn(at, key) ? at[key] : undefined;
  return isObject(reference.split('/').slice(1).reduce(step, root));
}

function typeOf({ type, nullable }: JsonObject): Json | undefined {
  const named = (isList(type) ? type : [type]).map((name) => (typeof name === 'string' ? name.toLowerCase() : null));
  if (named.length === 0 || !named.every((name) => TYPES.includes(name))) return undefined;
  const types = [...new Set(nullable === true ? [...named, 'null'] : named)];
  return types.length === 1 ? types[0] : types;
}

/** Draft 3 marks a required property in the property itself. */
function requiredOf({ required, properties }: JsonObject): Json | undefined {
  const marked = Object.entries(isObject(properties) ? properties : {}).flatMap(([name, property]) =>
    isObject(property) && property['required'] === true ? [name] : [],
  );
  const names = [...new Set([...(isList(required) ? required.filter(isText) : []), ...marked])];
  return names.length > 0 ? names : undefined;
}

/** Draft 4 says with a boolean that a bound is exclusive. */
const boundsOf = ({ minimum, maximum, exclusiveMinimum, exclusiveMaximum }: JsonObject): JsonObject => ({
  ...(exclusiveMinimum === true && typeof minimum === 'number' && { exclusiveMinimum: minimum }),
  ...(exclusiveMaximum === true && typeof maximum === 'number' && { exclusiveMaximum: maximum }),
});

export function mendSchema(root: JsonObject): JsonObject {
  const one = (schema: Json | undefined): Json => (schema === false ? false : isObject(schema) ? mend(schema) : {});
  const list = (schemas: Json | undefined): Json | undefined =>
    isList(schemas) && schemas.length > 0 ? schemas.map(one) : undefined;
  const map = (schemas: Json | undefined): Json | undefined =>
    isObject(schemas)
      ? Object.fromEntries(Object.entries(schemas).map(([name, schema]) => [name, one(schema)]))
      : undefined;

  // `not`, `if` and `oneOf` would refuse more once a part of them was looser, so the last becomes `anyOf` and the others go.
  function mend(schema: JsonObject): JsonObject {
    const { $ref, items, prefixItems, additionalProperties, patternProperties } = schema;
    const plain = Object.entries(schema).filter(([key, value]) => Object.hasOwn(PLAIN, key) && PLAIN[key]?.(value));
    const rewritten = {
      type: typeOf(schema),
      $ref: typeof $ref === 'string' && resolves($ref, root) ? $ref : undefined,
      properties: map(schema['properties']),
      required: requiredOf(schema),
      additionalProperties:
        additionalProperties === undefined || patternProperties ? undefined : one(additionalProperties),
      prefixItems: list(isList(items) ? items : prefixItems),
      items: isObject(items) ? mend(items) : undefined,
      allOf: list(schema['allOf']),
      anyOf: list(schema['anyOf']) ?? list(schema['oneOf']),
      $defs: map(schema['$defs']),
      definitions: map(schema['definitions']),
    };
    const present = Object.entries(rewritten).filter(([, value]) => value !== undefined);
    return { ...(Object.fromEntries([...present, ...plain]) as JsonObject), ...boundsOf(schema) };
  }
  return mend(root);
}
