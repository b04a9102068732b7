import { isList, isObject, type Json, type JsonObject } from './json.ts';
import { clip } from './text.ts';

const MAX_ARGUMENTS = 50;
const MAX_CHOICES = 30;
const MAX_TEXT_CHARACTERS = 200;
const BOUNDS = ['minimum', 'maximum', 'exclusiveMinimum', 'exclusiveMaximum', 'minLength', 'maxLength'] as const;

/** As much of one argument's schema as it takes to label it, and to offer a field for it. */
export interface ArgumentSpec {
  readonly name: string;
  readonly required: boolean;
  readonly type?: string | undefined;
  readonly title?: string | undefined;
  readonly description?: string | undefined;
  readonly choices?: readonly string[] | undefined;
  readonly bounds?: Partial<Record<(typeof BOUNDS)[number], number>> | undefined;
}

const textIn = (value: Json | undefined): string | undefined =>
  typeof value === 'string' ? clip(value, MAX_TEXT_CHARACTERS) : undefined;

function choicesIn(value: Json | undefined): string[] | undefined {
  const fits = isList(value) && value.length <= MAX_CHOICES && value.every((choice) => textIn(choice) === choice);
  return fits ? value.map(String) : undefined;
}

function boundsIn(schema: JsonObject): ArgumentSpec['bounds'] {
  const given = BOUNDS.filter((name) => typeof schema[name] === 'number');
  return given.length > 0 ? Object.fromEntries(given.map((name) => [name, Number(schema[name])])) : undefined;
}

/** In the schema's order. */
export function argumentSpecsOf({ properties, required }: JsonObject): ArgumentSpec[] {
  return Object.entries(isObject(properties) ? properties : {})
    .slice(0, MAX_ARGUMENTS)
    .map(([name, schema]) => {
      const { type, title, description, enum: choices } = isObject(schema) ? schema : {};
      return {
        name,
        required: isList(required) && required.includes(name),
        type: textIn(type),
        title: textIn(title),
        description: textIn(description),
        choices: choicesIn(choices),
        bounds: isObject(schema) ? boundsIn(schema) : undefined,
      };
    });
}
