import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentWith } from '../../../test/support/toolbox.ts';
import { passagesOf } from './passages.ts';
import { rankingFor } from './ranking.ts';
import { termsOf } from './terms.ts';

const files = {
  'docs/approvals.md':
    '# Approvals\n\nA risky action waits for a person.\n\n## Expiry\n\nAn approval expires after its time to live.\n',
  'docs/store.md': '# Store\n\nThe log is kept in SQLite. It is not a catalog, and has no login.\n',
  'docs/ja.md': '承認の有効期限は一日です。\n',
  'src/driver.ts': 'export function createDriver(options) {\n  return (lease) => lease.ttl_ms ?? 30;\n}\n',
  'src/other.ts': '// We create a driver here, create a driver there.\nconst catalog = login();\n',
};
const found = async (query: string, more = {}) =>
  (await agentWith('', files).call('search', { query, ...more })).passages;

test('a question finds its passage through other forms of its words', async () => {
  expect((await found('When do approved things expire?'))[0]).toMatchObject({
    path: 'docs/approvals.md',
    start_line: 5,
    end_line: 7,
    text: '## Expiry\n\nAn approval expires after its time to live.',
  });
});

test.each([
  ['createDriver', 'src/driver.ts'],
  ['ttl_ms', 'src/driver.ts'],
  ['=>', 'src/driver.ts'],
  ['create a driver', 'src/other.ts'],
  ['有効期限は?', 'docs/ja.md'],
])('%s is found in %s first', async (query, path) => {
  expect((await found(query))[0].path).toBe(path);
});

test('words match where words begin, and what is absent gives nothing', async () => {
  expect((await found('log')).map(({ path }) => path)).toEqual(['docs/store.md']);
  expect(await found('What is the capital of Peru?')).toEqual([]);
  expect(await found('driver', { glob: 'docs' })).toEqual([]);
  expect((await found('driver', { exclude: ['src/d*'] })).map(({ path }) => path)).toEqual(['src/other.ts']);
});

test('the best passage survives any number of weaker ones', () => {
  const ranking = rankingFor(termsOf('common rare'), false);
  for (let n = 0; n < 12_000; n++) ranking.add(`f${n}`, n === 3 ? 'common rare' : 'common common');
  const { hits, total } = ranking.finish();
  expect([hits[0].path, hits.length, total]).toEqual(['f3', 1000, 12_000]);
});

test('an abort ends a search', async () => {
  const { execute } = await agentWith('', files).prepare('search', { query: 'driver' });
  await expect(execute(AbortSignal.abort(new Error('stop')))).rejects.toThrow('stop');
});

test('passages hold all of a text under the right line numbers, and any query is safe', () => {
  const text = fc.string({
    unit: fc.constantFrom('word ', '\n', '\r\n', '# ', 'x'.repeat(800)),
    maxLength: 40,
    size: 'max',
  });
  fc.assert(
    fc.property(text, fc.string({ unit: 'grapheme' }), (content, query) => {
      const passages = passagesOf(content, true);
      const lineAt = (offset: number) => content.slice(0, offset).split('\n').length;
      for (const { start, end, startLine, endLine } of passages)
        expect([startLine, endLine]).toEqual([lineAt(start), lineAt(end)]);
      expect(
        passages
          .map(({ start, end }) => content.slice(start, end))
          .join('')
          .replace(/\s/g, ''),
      ).toBe(content.replace(/\s/g, ''));
      rankingFor(termsOf(query), false).add('a', content + query);
    }),
  );
});
