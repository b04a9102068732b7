import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExactly, stringifyExactly, withExactNumbers } from './exact-numbers.ts';

const seed = Number(process.env.SEED ?? 1);

test('a reply is written out with the digits and the texts that it came with', () => {
  const number = fc.oneof(fc.bigInt().map(String), fc.constant('0.12345678901234567890123'), fc.integer().map(String));
  const text = fc
    .array(fc.constantFrom('"', '\\', ' ', '9007199254740993', 'é'))
    .map((parts) => JSON.stringify(parts.join('')));
  fc.assert(
    fc.property(fc.array(fc.oneof(number, text)), (items) => {
      const message = `{"result":{"structuredContent":[${items.join()}]}}`;
      expect(stringifyExactly(JSON.parse(withExactNumbers(message)))).toBe(message);
      expect(stringifyExactly(parseExactly(message))).toBe(message);
    }),
    { seed },
  );
});

test.for([
  '{"result":{"tools":[{"inputSchema":{"maximum":9223372036854775807}}]}}',
  '{"method":"notifications/progress","params":{"progress":0.33333333333333331}}',
  'started 9223372036854775807',
])('%s is left as it is, so pins and progress stay numbers', (message) => {
  expect(withExactNumbers(message)).toBe(message);
});
