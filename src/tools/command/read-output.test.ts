import { once } from 'node:events';
import { Readable } from 'node:stream';
import { expect, test } from 'vitest';
import { collect } from './output.ts';
import { pageOf } from './read-output.ts';

const SEED = Number(process.env.SEED ?? 1);

test(`pages join up to the whole output, and find meets every occurrence (seed ${SEED})`, () => {
  let state = SEED;
  const below = (bound: number) => (state = (state * 48271) % 2147483647) % bound;
  const pieces = ['\n', '\r\n', 'é', '😀', 'x'.repeat(1990), 'word ', 'Needle\n'];
  for (let round = 0; round < 30; round++) {
    const output = `first${Array.from({ length: below(600) }, () => pieces[below(pieces.length)]).join('')}`;
    const allPages = (find?: string) => {
      let joined = '';
      for (let start_line = 1; start_line > 0;) {
        const { text, more = '0' } = pageOf(output, { start_line, find });
        expect(Buffer.byteLength(text) <= 32 * 1024 && text.isWellFormed()).toBe(true);
        joined += text;
        start_line = Number(/\d+/.exec(more));
      }
      return joined;
    };
    expect(allPages()).toBe(output);
    expect(allPages('NEEDLE').match(/^\d+: /gm)?.length).toBe(output.match(/Needle/g)?.length);
  }
});

test('a line past the end is an error', () => {
  expect(() => pageOf('a\nb\n', { start_line: 3 })).toThrow('the output has only 2 lines');
});

test.each([0, 16_384, 16_385, 4 << 20, (4 << 20) + 1, 21 << 20])('%i bytes keep their two ends', async (size) => {
  const text = Buffer.alloc(size, 'abcdefghijklmnopqrstuvw').toString();
  const stream = Readable.from((text.match(/.{1,60000}/g) ?? []).map((chunk) => Buffer.from(chunk)));
  const output = collect(stream);
  await once(stream, 'end');
  const ends = (bytes: number) =>
    size <= 2 * bytes ? text : `${text.slice(0, bytes)}\n…[${size - 2 * bytes} bytes omitted]…\n${text.slice(-bytes)}`;
  const { short, whole } = output();
  expect([short === ends(8192), whole === ends(2 << 20)]).toEqual([true, true]);
});
