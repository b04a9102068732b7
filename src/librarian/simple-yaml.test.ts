import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseYaml } from './data.ts';
import { parseSimpleYaml } from './simple-yaml.ts';

const odd = fc.constantFrom(
  ...`:,#"'\\[]{}&*!|>%@\`~-?<\t\r\n\u00a0\u2028\u0085\ufeff\x00é`,
  ': ',
  ' #',
  '  ',
  '---',
  'null',
);
const word = fc.constantFrom('a', 'Read', '1.10', 'true', 'x y', ' ');
const piece = fc.oneof({ weight: 8, arbitrary: word }, { weight: 1, arbitrary: odd });
const text = fc.array(piece, { minLength: 1, maxLength: 3 }).map((parts) => parts.join(''));
const scalar = fc.oneof(
  text,
  text.map((inside) => `"${inside}"`),
);
const key = fc.constantFrom('name', 'description', 'allowed-tools', 'null', 'constructor', 'b');
const pair = (value) => fc.tuple(key, value).map(([name, rest]) => `${name}:${rest}`);
const some = (item, join) => fc.array(item, { maxLength: 3 }).map(join);
const under = (item, head = '') => some(item, (lines) => [head, ...lines].join('\n  '));
const beside = scalar.map((value) => ` ${value}`);
const value = fc.oneof(
  beside,
  under(text, ' >'),
  under(text, ' >-'),
  under(scalar.map((item) => `- ${item}`)),
  under(pair(beside)),
  some(scalar, (items) => ` [${items.join(', ')}]`),
  some(scalar, (items) => `\n  [\n${items.map((item) => `    ${item},\n`).join('')}  ]`),
);

test('whatever the quick reader accepts, it reads as the YAML parser does', () => {
  let accepted = 0;
  fc.assert(
    fc.property(fc.array(pair(value), { minLength: 1, maxLength: 2 }), fc.constantFrom('\n', '\n\n'), (lines, gap) => {
      const source = `${lines.join(gap)}\n`;
      const quick = parseSimpleYaml(source);
      if (quick === undefined) return;
      accepted++;
      expect(quick).toEqual(parseYaml(source));
    }),
    { numRuns: 10_000 },
  );
  expect(accepted).toBeGreaterThan(500);
});
