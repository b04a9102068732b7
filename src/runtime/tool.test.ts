import { expect, test } from 'vitest';
import { z } from 'zod';
import { defineTool } from './tool.ts';

const define = (options = {}) =>
  defineTool({
    name: 'pay',
    description: 'Pay',
    input: { type: 'object' },
    effect: 'read_only',
    execute() {},
    ...options,
  });

test('defaults apply in both kinds of schema, and problems name their field', async () => {
  const json = { type: 'object', properties: { n: { type: 'number', default: 3 } }, additionalProperties: false };
  for (const input of [json, z.strictObject({ n: z.number().default(3) })]) {
    const { parse } = define({ input });
    expect(await parse(Object.freeze({}))).toEqual({ args: { n: 3 } });
    expect((await parse({ n: 'x' })).problem).toContain('args.n');
    expect((await parse({ extra: 1 })).problem).toContain('extra');
  }
});

test('G1: arguments must still be JSON after parsing, and an $async schema still refuses', async () => {
  expect(
    (await define({ input: z.object({ at: z.string().transform((text) => new Date(text)) }) }).parse({ at: '2026' }))
      .problem,
  ).toContain('Date');
  expect(await define({ input: { $async: true, type: 'object', required: ['n'] } }).parse({})).toHaveProperty(
    'problem',
  );
});

test('both drafts, recursion, a shared $id and unknown formats load; known formats are checked', async () => {
  for (const $schema of [
    undefined,
    'http://json-schema.org/draft-07/schema#',
    'https://json-schema.org/draft/2020-12/schema',
  ]) {
    const properties = {
      child: { $ref: '#' },
      odd: { type: 'string', format: 'made-up' },
      to: { type: 'string', format: 'email' },
    };
    for (const $id of [undefined, 'https://example.com/node', 'https://example.com/node']) {
      const { parse } = define({ input: { $schema, $id, type: 'object', properties } });
      expect(await parse({ child: { odd: 'x' } })).toHaveProperty('args');
      expect((await parse({ child: { to: 'nobody' } })).problem).toContain('args.child.to');
    }
  }
});

test('G2: the hash covers the whole definition, and not the order of its keys', () => {
  const changes = [
    {},
    { description: 'x' },
    { effect: 'destructive' },
    { idempotent: true },
    { sensitive: ['a'] },
    { timeoutMs: 1 },
    { risk: 'high' },
    { revision: '2' },
    { permissions: { env: ['A'] } },
    { input: {} },
  ];
  expect(new Set(changes.map((change) => define(change).definition.hash)).size).toBe(changes.length);
  expect(define({ input: { a: 1, b: 2 } }).definition.hash).toBe(define({ input: { b: 2, a: 1 } }).definition.hash);
});

test.each([
  { name: 'two words' },
  { effect: 'write' },
  { input: { type: 'nonsense' } },
  { execute: undefined },
  { timeout: 5 },
  { sensitive: 'token' },
  { idempotent: 'no' },
])('%o is refused at once', (broken) =>
  expect(() => define(broken)).toThrow(expect.objectContaining({ code: 'invalid_tool' })),
);

test('a misspelt sensitive name is refused', () => {
  const input = z.object({ card: z.object({ number: z.string() }) });
  expect(() => define({ input, sensitive: ['card.numbr'] })).toThrow('did you mean number?');
  expect(define({ input, sensitive: ['card.number'] }).definition.sensitive).toEqual(['card.number']);
  expect(define({ input, sensitive: ['token'] }).definition.sensitive).toEqual(['token']);
});
