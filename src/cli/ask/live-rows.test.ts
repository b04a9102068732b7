import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { liveRows } from './live-rows.ts';

test('whatever the text, no row wraps or scrolls off, so that all are erased again', () => {
  const piece = fc.constantFrom('word ', 'x'.repeat(30), '漢字', '😀', '\n', '\r', '\t', '\x1b[2J', ' ');
  const text = fc.array(piece, { maxLength: 100, size: 'max' }).map((pieces) => pieces.join(''));
  const size = fc.record({ columns: fc.integer({ min: 10, max: 120 }), rows: fc.integer({ min: 1, max: 30 }) });
  fc.assert(
    fc.property(text, text, size, (status, words, { columns, rows }) => {
      const written: string[] = [];
      const live = liveRows({ columns, rows, write: (chunk: string) => written.push(chunk) });
      live.draw(status, words);
      live.clear();
      const drawn = stripVTControlCharacters(written[0]).split('\n');
      expect(drawn.length).toBeLessThanOrEqual(rows);
      for (const row of drawn) expect(row.replace(/[漢字😀]/gu, '..').length).toBeLessThan(columns);
      expect(written[1].split('\x1b[K')).toHaveLength(drawn.length + 1);
    }),
  );
});
