// Reads arguments that plainly mean something as that, by the tool's schema. The gate then checks them as usual.
import { isList, isObject, type Json, type JsonObject } from '../core/index.ts';
import { parseLooseJson } from './embedded-json.ts';

/** The schema itself, or its alternatives. */
function formsOf(schema: Json | undefined): JsonObject[] {
  if (!isObject(schema)) return [];
  const alternatives = schema['anyOf'] ?? schema['oneOf'];
  return schema['type'] === undefined && isList(alternatives) ? alternatives.flatMap(formsOf) : [schema];
}

function fits(value: unknown, { type }: JsonObject): boolean {
  if (type === undefined) return true;
  const kind = value === null ? 'null' : isList(value) ? 'array' : typeof value;
  return [type].flat().some((name) => name === kind || (name === 'integer' && Number.isInteger(value)));
}

const accepts = (schema: Json | undefined, value: unknown): boolean =>
  formsOf(schema).length === 0 || formsOf(schema).some((form) => fits(value, form));

/** What else a value of the wrong type may stand for. */
function readingsOf(value: unknown): unknown[] {
  if (typeof value === 'string') {
    const parsed = parseLooseJson(/^\s*(True|False)\s*$/.test(value) ? value.toLowerCase() : value);
    return isObject(parsed) ? [parsed, [parsed]] : parsed === undefined ? [] : [parsed];
  }
  // Any other number may have lost a digit on the way, as 1.10 does.
  if (Number.isSafeInteger(value)) return [String(value)];
  return isObject(value) ? [[value]] : [];
}

const meansNothing = (value: unknown): boolean =>
  value === null || value === '' || value === 'null' || value === 'None';

/** `given`, with each part that has the wrong type and only one plain meaning read as that. All else stays as it is. */
export function readArguments(given: unknown, schema: Json | undefined): unknown {
  const value = accepts(schema, given) ? given : (readingsOf(given).find((other) => accepts(schema, other)) ?? given);
  const [form, rival] = formsOf(schema).filter((candidate) => fits(value, candidate));
  if (!form || rival) return value;
  if (isList(value)) return value.map((item) => readArguments(item, form['items']));
  const { properties, required } = form;
  if (!isObject(value) || !isObject(properties)) return value;
  const entries = Object.entries(value).flatMap(([key, item]): [string, unknown][] => {
    if (!Object.hasOwn(properties, key)) return [[key, item]];
    const isOptional = !(isList(required) && required.includes(key));
    if (isOptional && meansNothing(item) && !accepts(properties[key], item)) return [];
    return [[key, readArguments(item, properties[key])]];
  });
  return Object.fromEntries(entries);
}
