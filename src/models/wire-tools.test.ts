import fc from 'fast-check';
import { expect, test } from 'vitest';
import { callsOf, plainSchema, wireName } from './wire-tools.ts';

test('any names become ones that providers take, and each leads back to its own tool', () => {
  const name = fc.oneof(
    fc.string({ unit: fc.constantFrom('a', '.', '_', '/') }),
    fc.string({ unit: 'grapheme', maxLength: 80, size: 'max' }),
  );
  fc.assert(
    fc.property(fc.uniqueArray(name), (names) => {
      const given = names.map((one) => ({ name: wireName(one) }));
      for (const call of given) expect(call.name).toMatch(/^[\w-]{1,64}$/);
      const calls = callsOf(given, { messages: [], tools: names.map((one) => ({ name: one })) });
      expect(calls.map(({ tool }) => tool)).toEqual(names);
    }),
  );
});

test('large bounds go at every depth, and a property that has the name of one stays', () => {
  const list = (bounds, more) => ({ type: 'array', ...bounds, items: { type: 'string', minLength: 1, ...more } });
  const properties = { paths: list({ maxItems: 2000 }, { maxLength: 4096 }), maxLength: { maximum: 5000 } };
  expect(plainSchema({ $schema: 'any', properties })).toEqual({
    type: 'object',
    properties: { paths: list(), maxLength: { maximum: 5000 } },
  });
});

test('alternatives at the top become one object that admits each of them', () => {
  const branch = (kind: string) => ({ properties: { kind: { const: kind }, [kind]: {}, note: {} }, required: [kind] });
  expect(plainSchema({ oneOf: [branch('file'), branch('url')] })).toEqual({
    type: 'object',
    properties: { kind: { anyOf: [{ const: 'file' }, { const: 'url' }] }, file: {}, url: {}, note: {} },
  });
});
