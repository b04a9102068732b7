// JSON Schema ignores a keyword that it does not know, so a misspelt `maximum` would allow any amount.
import { isList, isObject, misspeltFrom, type Json } from '../core/index.ts';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Keywords whose value is a schema or a list of them. */
const HOLD_SCHEMAS = words(`items prefixItems additionalItems unevaluatedItems contains additionalProperties
  unevaluatedProperties propertyNames allOf anyOf oneOf not if then else`);
/** Keywords whose value is an object of schemas, under names of the author's choosing. */
const HOLD_NAMED_SCHEMAS = words('properties patternProperties dependentSchemas dependencies $defs definitions');
const BOUNDS = words(`type enum const required dependentRequired format pattern multipleOf uniqueItems minimum maximum
  exclusiveMinimum exclusiveMaximum minLength maxLength minItems maxItems minContains maxContains minProperties
  maxProperties`);
const KEYWORDS = [...BOUNDS, ...HOLD_SCHEMAS, ...HOLD_NAMED_SCHEMAS];
const RESTRICTIONS = KEYWORDS.filter((keyword) => !['$defs', 'definitions', 'then', 'else'].includes(keyword));
const SHORT_FORMS = new Map([
  ['min', 'minimum'],
  ['max', 'maximum'],
  ['additionalProperty', 'additionalProperties'],
  ['unevaluatedProperty', 'unevaluatedProperties'],
]);

function schemasUnder(keyword: string, value: Json): [place: string, schema: Json][] {
  const isMany = HOLD_SCHEMAS.includes(keyword) ? isList(value) : HOLD_NAMED_SCHEMAS.includes(keyword);
  if (isMany) return Object.entries(value ?? {}).map(([name, schema]) => [`${keyword}.${name}`, schema as Json]);
  return HOLD_SCHEMAS.includes(keyword) ? [[keyword, value]] : [];
}

/** Says which keyword of the schema looks like a misspelt restriction, if one does. Other unknown ones are let be. */
export function findMisspeltKeyword(schema: Json, place = ''): string | undefined {
  if (!isObject(schema)) return undefined;
  for (const [keyword, value] of Object.entries(schema)) {
    const isKnown = KEYWORDS.includes(keyword) || keyword.startsWith('x-');
    const meant = isKnown ? undefined : (SHORT_FORMS.get(keyword) ?? misspeltFrom(keyword, RESTRICTIONS));
    if (meant) return `${place}${keyword} is not a keyword, so it would restrict nothing; did you mean ${meant}?`;
    for (const [name, inner] of schemasUnder(keyword, value)) {
      const found = findMisspeltKeyword(inner, `${place}${name}.`);
      if (found) return found;
    }
  }
  return undefined;
}
