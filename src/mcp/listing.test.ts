import fc from 'fast-check';
import { expect, test } from 'vitest';
import { checkerOf, inspect } from './listing.ts';
import { mendSchema } from './mend-schema.ts';

const DRAFT_4 = { $schema: 'http://json-schema.org/draft-04/schema#', id: 'args' };

test.for([
  ['nullable with no type', { anyOf: [{ type: 'string' }, { const: null, nullable: true }] }, [null, 'a'], [1]],
  ['an inline flag', { pattern: '(?i)^abc$' }, ['ABC'], ['abd']],
  ['a named group of Python', { pattern: '^(?P<n>a+)$' }, ['aa'], ['b']],
  ['anchors of Ruby', { type: 'string', pattern: '\\Aa+\\z' }, ['aa'], [1]],
  ['a POSIX class', { type: 'string', pattern: '^[[:alpha:]]+$' }, ['xyz'], [1]],
  [
    'a possessive pattern in oneOf',
    { oneOf: [{ pattern: '^a++$' }, { pattern: '^b++$' }], type: 'string' },
    ['a'],
    [1],
  ],
  ['a bound of draft 4', { type: 'number', minimum: 0, exclusiveMinimum: true }, [1], [0], DRAFT_4],
  ['a tuple of draft 4', { items: [{ type: 'string' }] }, [['a', 1]], [[1]], DRAFT_4],
  ['required of draft 3', { properties: { a: { required: true } } }, [{ a: 1 }], [{}]],
  ['members that are null', { type: 'String', description: null, enum: null, required: null }, ['a'], [1]],
  ['an unknown type', { type: 'text' }, ['a', 1], []],
  [
    'references that lead nowhere',
    { type: 'array', items: { $ref: '#/$defs/x' }, not: { $ref: 'a.json' } },
    [[1]],
    [1],
  ],
  [
    'a sound reference beside a slip',
    { $ref: '#/$defs/n', type: 'int' },
    [1],
    ['a'],
    { $defs: { n: { type: 'integer' } } },
  ],
  ['no type at the root', { type: 'string' }, ['a'], [1], { type: undefined }],
])('a schema with %s keeps its tool, and still checks what it can', ([, v, fitting, misfitting, root]) => {
  const inputSchema = JSON.parse(JSON.stringify({ type: 'object', properties: { v }, ...root }));
  const { input, listing } = inspect({ name: 'a', inputSchema });
  for (const value of fitting) expect(input.parse({ v: value })).toHaveProperty('value');
  for (const value of misfitting) expect(input.parse({ v: value })).toHaveProperty('problems');
  expect(listing.inputSchema.type).toBe('object');
});

test('a member that a host would refuse is left out of what it is shown', () => {
  const unsound = {
    description: null,
    annotations: { readOnlyHint: 'yes' },
    outputSchema: { ...DRAFT_4, type: 'object' },
  };
  expect(inspect({ name: 'a', title: 'A', ...unsound }).listing).toEqual({
    name: 'a',
    title: 'A',
    inputSchema: { type: 'object' },
  });
});

test('a mended schema always loads, and takes whatever the original took', () => {
  const value = fc.constantFrom(null, true, 0, 2, 'a', 'b', [], ['a'], [0, 'a'], {}, { a: 0 }, { a: 'a', b: [] });
  const { schema } = fc.letrec((tie) => {
    const inner = fc.oneof({ maxDepth: 2 }, fc.constantFrom({}, true, false, { type: 'string' }), tie('schema'));
    const list = fc.array(inner, { maxLength: 2 });
    const entry = fc.oneof(
      fc.tuple(
        fc.constantFrom('minimum', 'exclusiveMinimum', 'enum', 'const', 'required', 'pattern', 'nullable'),
        value,
      ),
      fc.tuple(fc.constant('type'), fc.constantFrom('string', 'object', 'text', ['array', 'null'])),
      fc.tuple(fc.constantFrom('not', 'if', 'then', 'items', 'additionalProperties'), inner),
      fc.tuple(fc.constantFrom('oneOf', 'anyOf', 'allOf', 'prefixItems', 'items'), list),
      fc.tuple(fc.constantFrom('properties', 'patternProperties'), fc.record({ a: inner })),
    );
    return { schema: fc.array(entry, { maxLength: 3 }).map(Object.fromEntries) };
  });
  fc.assert(
    fc.property(schema, fc.array(value, { minLength: 8 }), (original, values) => {
      const [before, after] = [checkerOf(original), checkerOf(mendSchema(original))];
      expect(after).toBeDefined();
      for (const each of values)
        if (before && 'value' in before.parse(each)) expect(after.parse(each)).toHaveProperty('value');
    }),
    { seed: Number(process.env.SEED ?? 1) },
  );
});
