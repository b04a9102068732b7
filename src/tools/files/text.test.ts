// No tool changes what it was not asked to.
import { chmodSync, linkSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentWith } from '../../../test/support/toolbox.ts';
import { editedText, replacedText } from './text.ts';

const latin1 = (text: string) => Buffer.from(text, 'latin1');
function agent(content: string | Buffer) {
  const made = agentWith('tools: [read_file, write_file, edit_file]\npermissions: { write: ["**"] }', { f: content });
  return {
    ...made,
    file: join(made.root, 'f'),
    bytes: () => readFileSync(join(made.root, 'f')),
    write: (text: string) => made.call('write_file', { path: 'f', content: text }),
    edit: (old: string, text: string) => made.call('edit_file', { edits: [{ path: 'f', old, new: text }] }),
  };
}

test.for([
  ['\ufeffa\r\nb\r\n', 'a\nc\nd\n', '\ufeffa\r\nc\r\nd\r\n'],
  ['\ufeffa\n', '\ufeffb\n', '\ufeffb\n'],
  ['a\r\nb\nc\r\n', 'a\nb\nc\nnew\n', 'a\r\nb\nc\r\nnew\r\n'],
  ['a\rb\r', 'a\nc\n', 'a\rc\r'],
  ['a\n', 'a\r\n', 'a\r\n'],
])('write_file over %j with %j leaves %j', async ([before, content, after]) => {
  const { write, bytes } = agent(before);
  await write(content);
  expect(bytes().toString()).toBe(after);
});

test.for([
  ['a\r\nb\r\nc\nd\r\n', 'a\nb', 'x\ny', 'x\r\ny\r\nc\nd\r\n'],
  ['a\nb\nc\r\n', 'c', 'x\ny', 'a\nb\nx\r\ny\r\n'],
  ['a\r\nb\r\n', '\nb', '', 'a\r\n'],
  ['a\r\nb\r\n', 'a\r\nb', 'b\na', 'b\r\na\r\n'],
  ['\ufeffé\n', '\ufeffé', 'ü', '\ufeffü\n'],
])('edit_file in %j of %j to %j leaves %j', async ([before, old, text, after]) => {
  const { edit, bytes } = agent(before);
  await edit(old, text);
  expect(bytes().toString()).toBe(after);
});

test('what a model sends back unchanged changes no byte, and an edit changes only its own line', () => {
  const line = fc
    .tuple(fc.constantFrom('', 'a', 'é', 'b c'), fc.constantFrom('\n', '\r\n'))
    .map((parts) => parts.join(''));
  const lines = fc.array(line).map((all) => all.join(''));
  fc.assert(
    fc.property(fc.constantFrom('', '\ufeff'), lines, lines, (mark, above, below) => {
      const file = (word: string) => Buffer.from(`${mark}${above}${word}${below}`);
      expect(replacedText('f', file('X'), `${above}X${below}`.replaceAll('\r', ''))).toEqual(file('X'));
      expect(editedText(file('X'), { old: 'X', new: 'Y' }, '')).toEqual(file('Y'));
    }),
  );
});

test('text of another encoding is read with a warning, edited byte for byte, and never rewritten', async () => {
  const { call, judge, write, edit, bytes } = agent(latin1('port=80\ncaf\xe9=1\n'));
  expect(await call('read_file', { path: 'f' })).toMatchObject({
    text: 'port=80\ncaf\ufffd=1\n',
    warning: expect.stringContaining('not UTF-8 (line 2'),
  });
  await expect(write('x')).rejects.toThrow('would change its encoding');
  await expect(edit('80', 'é')).rejects.toThrow('only ASCII');
  const { presentation } = await judge('edit_file', { edits: [{ path: 'f', old: '80', new: '81' }] });
  expect(presentation.diff).toContain('-port=80\n+port=81\n caf\\xe9=1');
  await edit('80', '81');
  expect(bytes()).toEqual(latin1('port=81\ncaf\xe9=1\n'));
});

test('UTF-16 is refused by its name', async () => {
  const { call, write, edit } = agent(Buffer.from('\ufefftext', 'utf16le'));
  for (const attempt of [() => call('read_file', { path: 'f' }), () => write('x'), () => edit('t', 'x')])
    await expect(attempt()).rejects.toThrow('UTF-16');
});

test('a mode is kept, and what cannot be kept is said in the approval and the result', async () => {
  const { file, root, write, judge } = agent('old');
  linkSync(file, join(root, 'other'));
  chmodSync(file, 0o4750);
  const warnings = ['f has other hard links, which keep the old content', 'f loses its setuid or setgid bit'];
  expect((await judge('write_file', { path: 'f', content: '' })).presentation.warnings).toEqual(warnings);
  expect(await write('new')).toMatchObject({ warnings });
  expect(statSync(file).mode & 0o7777).toBe(0o750);
});
