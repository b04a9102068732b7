import { expect, test } from 'vitest';
import { agentWith } from '../../../test/support/toolbox.ts';

const grepIn = (files: Record<string, string>, permissions = '') => {
  const { call } = agentWith(`tools: [grep]\n${permissions}`, files);
  return (pattern: string, more = {}) => call('grep', { pattern, glob: 'src', ...more });
};

test('lines are found whatever their ends, with their neighbours once each', async () => {
  const grep = grepIn({ 'src/a': '\ufeffone\r\ntwo\r\nTHREE\r\nfour\r\n', 'src/b': 'x\0one' });
  expect(await grep('^(one|two)$')).toEqual({
    matches: 2,
    files_searched: 1,
    files_skipped: 1,
    text: 'src/a:1: one\nsrc/a:2: two\n',
  });
  expect((await grep('(?i)^t', { context: 1 })).text).toBe(
    'src/a-1- one\nsrc/a:2: two\nsrc/a:3: THREE\nsrc/a-4- four\n',
  );
  expect((await grep('^\\p{Lu}')).text).toBe('src/a:3: THREE\n');
});

test('G1: only what the agent may read is searched', async () => {
  const grep = grepIn(
    { 'src/a.md': 'key', 'src/b': 'key', 'src/.env.md': 'key' },
    'permissions: { read: ["src/*.md"] }',
  );
  expect((await grep('key')).text).toBe('src/a.md:1: key\n');
});

test('many matches come in pages, and a long line shows its match', async () => {
  const grep = grepIn({ 'src/a': 'x\n'.repeat(250), 'src/long': `${'-'.repeat(9000)}needle${'-'.repeat(9000)}` });
  expect(await grep('x')).toMatchObject({ matches: 250, more: expect.stringContaining('offset 200') });
  expect((await grep('x', { offset: 249 })).text).toBe('src/a:250: x\n');
  expect((await grep('needle')).text).toMatch(/^src\/long:1: …-{100}needle-+…\n$/);
});

test('a pattern that would take for ever is stopped, and one that is not JavaScript is explained', async () => {
  const grep = grepIn({ 'src/a': `${'a'.repeat(60)}!` });
  expect((await grep('^(a+)+$')).stopped).toContain('took over 1 s on src/a');
  await expect(grep('f(')).rejects.toThrow('put a backslash');
  await expect(grep('[[:alpha:]]')).rejects.toThrow('not JavaScript');
});
