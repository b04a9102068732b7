import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sanitize } from '../../core/index.ts';
import { oneRow, rowsOf, valueRows } from './rows.ts';

const piece = fc.constantFrom('word ', ' ', 'x', '漢字', '😀', 'é', '\x1b[2J', '\r', '\u202e', 'w'.repeat(50));
const line = fc.array(piece, { maxLength: 40 }).map((pieces) => pieces.join(''));
const columns = fc.integer({ min: 20, max: 120 });
const cellsOf = (row: string) => [...row].length + (row.match(/[漢字😀]/gu)?.length ?? 0);

test('rows fit the terminal, and together are the whole line', () => {
  fc.assert(
    fc.property(line, columns, (text, width) => {
      const rows = rowsOf(text, width);
      expect(rows.join('')).toBe(sanitize(text));
      expect(Math.max(...[...rows, oneRow(text, width)].map(cellsOf))).toBeLessThanOrEqual(width);
      expect(oneRow(text, width).endsWith('…')).toBe(rows.length > 1);
    }),
  );
});

test('G9: no name or value reaches the margin, or past the last column', () => {
  const lines = fc.array(line, { maxLength: 3 }).map((each) => each.join('\n'));
  const value = fc.oneof(
    lines,
    fc.array(lines),
    fc.dictionary(lines, fc.dictionary(lines, lines, { maxKeys: 2 }), { maxKeys: 2 }),
  );
  fc.assert(
    fc.property(lines, value, columns, (name, given, width) => {
      for (const row of valueRows([[name, given]], width)) {
        expect(row).toMatch(/^ {2}[^\p{Cc}\p{Cf}]*$/u);
        expect(cellsOf(row)).toBeLessThanOrEqual(width);
      }
    }),
  );
});

test('text that could be taken for another value is quoted', () => {
  const values = { a: 5, b: '5', c: 'null', d: ' x', e: '', f: 'plain text', g: [{ h: 'one\ntwo' }] };
  expect(valueRows(Object.entries(values), 80).map((row) => row.replace(/(?<=\w) +/, ' '))).toEqual([
    ...['  a 5', '  b "5"', '  c "null"', '  d " x"', '  e ""', '  f plain text'],
    ...['  g.0.h', '    | one', '    | two'],
  ]);
});
