import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clip, cutMiddle, sanitize, sanitizeLines, shellWord } from './text.ts';

const tricky = fc.constantFrom(
  ...'\x1b\r\n\t\0\x7f\x9b\u202e\u2066\u200b\u200d\u2028\ufeff\u0301\ufe0f\u{e0041}😀é\'"$`\\ ',
  '\ud800',
);
const anyText = fc.string({
  unit: fc.oneof(tricky, fc.string({ unit: 'binary', minLength: 1, maxLength: 1 })),
  maxLength: 60,
});

test('G9: nothing that steers or hides survives', () => {
  fc.assert(
    fc.property(anyText, (text) => {
      expect(sanitize(text)).not.toMatch(/[\p{Cc}\p{Cf}\p{Cs}\u2028\u2029\u{e0000}-\u{e0fff}]|\p{M}{5}/u);
      expect(sanitizeLines(text).replace(/[\n\t]/g, '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
    }),
    { numRuns: 2000 },
  );
});

test('ordinary scripts and emoji are left alone', () => {
  for (const text of ['naïve café', 'Привет', '日本語', 'مرحبا', 'नमस्ते', '👍 ❤️']) expect(sanitize(text)).toBe(text);
  expect(sanitize('👩\u200d💻\x1b[2J')).toBe('👩\\u200d💻\\x1b[2J');
  expect(sanitize(`a${'\u0301'.repeat(10)}`)).toBe(`a${'\u0301'.repeat(4)}[+6 combining marks]`);
});

test('cutting keeps whole characters and counts every byte', () => {
  fc.assert(
    fc.property(
      fc.string({ unit: fc.constantFrom(...'aé日😀'), maxLength: 40, size: 'max' }),
      fc.integer({ min: 1, max: 60 }),
      (text, most) => {
        const [head, omitted = 0, tail = ''] = cutMiddle(text, most).split(/…\[(\d+) bytes omitted\]…/);
        expect([text.startsWith(head), text.endsWith(tail), Buffer.byteLength(head + tail) <= most]).toEqual([
          true,
          true,
          true,
        ]);
        expect(Buffer.byteLength(head + tail) + Number(omitted)).toBe(Buffer.byteLength(text));
        expect([...clip(text, most)].length).toBe(Math.min(most, [...text].length));
      },
    ),
  );
});

test('G9: a shell reads a quoted word back as it was', () => {
  const words = fc.sample(anyText, 200).map((word) => word.toWellFormed().replaceAll('\0', ''));
  const output = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellWord).join(' ')}`], { encoding: 'utf8' });
  expect(output.split('\0').slice(0, -1)).toEqual(words);
});
