import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseFrontMatter } from './data.ts';
import { parseDocument } from './document.ts';
import { SourceError } from './scan.ts';

const pieces = (maxLength: number, ...some: string[]) => fc.string({ unit: fc.constantFrom(...some), maxLength });
const NOISE = [
  ...':,#"\'\\[]{}&*!|>%@`?\t\n\n\r\u00a0\u2028\0é',
  ': ',
  '- ',
  '\n  ',
  '\nname: ',
  '\n__proto__: ',
  '<<: ',
  '---',
  'a',
];

test('any front matter gives a document, or a diagnostic that does not quote it', () => {
  let recovered = 0;
  fc.assert(
    fc.property(pieces(10, ...NOISE, 'hunter2'), (text) => {
      try {
        recovered += +parseDocument('markdown', `---\nb: ${text}\n---\n`).flaws.includes('recovered_frontmatter');
      } catch (error) {
        expect(error).toBeInstanceOf(SourceError);
        expect(error.message).not.toContain('hunter2');
      }
    }),
    { numRuns: 3000 },
  );
  expect(recovered).toBeGreaterThan(300);
});

test('a value with a colon is recovered as typed, and costs its neighbours nothing', () => {
  const SOUND = {
    name: ['name: "a: b"', 'a: b'],
    tags: ['tags: [x, y]', ['x', 'y']],
    tools: ['tools:\n- Read\n- Grep', ['Read', 'Grep']],
    purpose: ['purpose: |\n  one: 1\n\n  two', 'one: 1\n\ntwo\n'],
  };
  const words = pieces(5, ...'ab,"\'[]{}*&!\\é', ' a', ': b');
  fc.assert(
    fc.property(fc.shuffledSubarray(Object.keys(SOUND)), fc.nat(4), words, (keys, at, rest) => {
      const description = `Use when: a${rest}`;
      const lines = keys.map((key) => SOUND[key][0]).toSpliced(at, 0, `description: ${description}`);
      expect(parseFrontMatter(`${lines.join('\n')}\n`)).toEqual({
        value: { description, ...Object.fromEntries(keys.map((key) => [key, SOUND[key][1]])) },
        recovered: true,
      });
    }),
    { numRuns: 500 },
  );
});
