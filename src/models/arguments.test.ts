import fc from 'fast-check';
import { expect, test } from 'vitest';
import { readArguments } from './arguments.ts';

const edit = { type: 'object', properties: { path: { type: 'string' }, all: { type: 'boolean' } } };
const schema = {
  type: 'object',
  required: ['text'],
  properties: {
    text: { type: 'string' },
    glob: { type: 'string' },
    line: { type: 'integer' },
    edits: { type: 'array', items: edit },
    either: { anyOf: [{ type: 'number' }, { type: 'null' }] },
    anything: {},
  },
};

test.each([
  [{ edits: '[{"path": "a", "all": "true"}]' }, { edits: [{ path: 'a', all: true }] }],
  [{ edits: ['{"path": "a\nb", "all": "False"}'] }, { edits: [{ path: 'a\nb', all: false }] }],
  [{ edits: { path: 'a' } }, { edits: [{ path: 'a' }] }],
  ['{"line": " 12 "}', { line: 12 }],
  [
    { text: 404, either: '1.5' },
    { text: '404', either: 1.5 },
  ],
  [{ glob: null, line: '', edits: 'null', either: null }, { either: null }],
])('%j is read as %j', (given, meant) => {
  expect(readArguments(given, schema)).toEqual(meant);
});

test.each([
  { text: '[1]', glob: 'null', anything: '3' },
  { text: null },
  { text: 1.1 },
  { line: '1.5' },
  { line: 'ten' },
  { edits: '[{"path": ' },
  { unknown: null, constructor: '1' },
  'no JSON',
])('%j stays as it is, for the gate to judge', (given) => {
  expect(readArguments(given, schema)).toEqual(given);
});

test('arguments that fit their schema never change', () => {
  const text = fc.oneof(fc.string(), fc.json());
  const edits = fc.array(fc.record({ path: text, all: fc.boolean() }));
  const fitting = fc.record({ text, glob: text, line: fc.integer(), edits, anything: fc.jsonValue() });
  fc.assert(fc.property(fitting, (given) => void expect(readArguments(given, schema)).toEqual(given)));
});
