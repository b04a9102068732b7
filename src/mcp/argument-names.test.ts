import { expect, test } from 'vitest';
import { sensitiveProblem } from './argument-names.ts';

const card = { properties: { number: {} } };

test.for([
  ['card.number', { properties: { card } }, undefined],
  ['cards.number', { properties: { cards: { items: card } } }, undefined],
  ['a.b', { properties: { 'a.b': {} } }, undefined],
  ['headers.token', { properties: { headers: { type: 'object' } } }, undefined],
  ['token', { ...card, additionalProperties: true }, undefined],
  ['token', { ...card, anyOf: [{ properties: { token: {} } }] }, undefined],
  ['Card', { properties: { card }, additionalProperties: false }, 'did you mean card?'],
  ['cards.numbr', { properties: { cards: { items: card } } }, 'did you mean number?'],
  ['constructor', card, 'use one of number'],
] as const)('sensitive: %s, in %j', ([field, inputSchema, wayOut]) => {
  expect(sensitiveProblem({ sensitive: [field] }, { name: 'pay', inputSchema })?.split('; ')[1]).toBe(wayOut);
});
