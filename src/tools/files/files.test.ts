import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  existsSync,
  linkSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { scratch } from '../../../test/support/scratch.ts';
import { agentWith } from '../../../test/support/toolbox.ts';
import { sha256, UnknownOutcomeError } from '../../core/index.ts';
import { commit } from './commit.ts';
import { diffOf } from './diff.ts';

const TOOLS = 'tools: [read_file, list_files, search, write_file, edit_file, move_file, delete_file]';
const OPEN = `${TOOLS}\npermissions: { write: ["**"] }`;
const DOCS = `${TOOLS}\npermissions: { read: ["docs/**"], write: ["docs/**"] }`;
const read = (root: string, path: string) => readFileSync(join(root, path), 'utf8');

describe('paths', () => {
  test('a path that leads through a file is denied in words', async () => {
    const { judge } = agentWith(DOCS, { 'docs/a.md': 'a', 'secret/key': 'k' });
    const write = (path: string) => judge('write_file', { path, content: '' });
    expect(await write('docs/a.md/x/y')).toMatchObject({
      outcome: 'deny',
      reason: expect.stringContaining('is a file'),
    });
    expect((await write('secret/key/x')).reason).toContain('outside permissions.write');
  });

  test('G1: relative, absolute, .. and linked spellings of a path get one verdict', async () => {
    const { root, judge } = agentWith(DOCS, { 'docs/a.md': 'a', 'secret/key': 'k', 'secret/deep/x': 'x' });
    symlinkSync('../secret', join(root, 'docs/out'));
    symlinkSync('../secret/deep', join(root, 'docs/deep'));
    symlinkSync('../secret/key', join(root, 'docs/key'));
    symlinkSync('docs', join(root, 'in'));
    const spellings = {
      'secret/key': [
        './secret//key',
        `${root}/secret/key`,
        'docs/../secret/key',
        'docs/out/key',
        'docs/key',
        'docs/deep/../key',
        'docs/no/../key',
      ],
      'docs/a.md': ['./docs/a.md', `${root}/docs/a.md`, 'secret/../docs/a.md', 'in/a.md'],
    };
    for (const [plain, others] of Object.entries(spellings)) {
      for (const [tool, rest] of [
        ['read_file', {}],
        ['write_file', { content: 'new' }],
      ] as const) {
        const verdict = await judge(tool, { path: plain, ...rest });
        expect(verdict.outcome === 'deny').toBe(plain === 'secret/key');
        for (const path of others) expect(await judge(tool, { path, ...rest }), path).toEqual(verdict);
      }
    }
  });

  test('a link that dangles or leaves the project is judged by where it leads', async () => {
    const { root, judge } = agentWith(DOCS, { 'docs/a.md': 'a' });
    symlinkSync('../made-later', join(root, 'docs/dangling'));
    symlinkSync(scratch({ x: 'x' }), join(root, 'docs/away'));
    symlinkSync('loop', join(root, 'docs/loop'));
    const reasonFor = async (path: string) => (await judge('write_file', { path, content: '' })).reason;
    expect(await reasonFor('docs/dangling')).toMatch(/^made-later is outside permissions.write/);
    expect(await reasonFor('docs/away/x')).toMatch(/outside the project/);
    expect(await reasonFor('docs/loop')).toMatch(/too many links/);
  });

  test('ordinary trouble is a denial that says what to do', async () => {
    const { root, judge } = agentWith(OPEN, { 'docs/a.md': 'a' });
    execFileSync('mkfifo', [join(root, 'pipe')]);
    const cases = {
      nope: /does not exist/,
      docs: /is a folder/,
      '.': /project root/,
      pipe: /not a regular/,
      'a\0b': /NUL/,
      'docs/a.md/x': /a part of it is a file/,
      ['x'.repeat(300)]: /ENAMETOOLONG/,
    };
    for (const [path, reason] of Object.entries(cases)) {
      expect(await judge('read_file', { path })).toEqual({ outcome: 'deny', reason: expect.stringMatching(reason) });
    }
    expect(await judge('list_files', { glob: '{a' })).toMatchObject({ outcome: 'deny' });
  });
});

describe('protected files', () => {
  const hidden = [
    'data/runs.db',
    'data/runs.db-wal',
    'data/runs.db-shm',
    '.agentrt/runs.db',
    'shared/messages/events.jsonl',
    'agents/me/inbox/1.json',
    'agents/me/.pid',
    'agents/you/outbox/1.json',
    'agents/you/memory.md',
    'agents/you/memory.log.md',
    '.env',
    'app/.env.local',
  ];
  const files = Object.fromEntries(
    [...hidden, 'agents/you/AGENT.md', 'agents/me/memory.md'].map((path) => [path, 'needle']),
  );

  test('no tool reaches them, in any letter case', async () => {
    const { judge, call } = agentWith(OPEN, files);
    for (const path of [...hidden, ...hidden.map((name) => name.toUpperCase())]) {
      expect((await judge('read_file', { path })).reason, path).toMatch(/protected|names them/);
      expect((await judge('write_file', { path, content: '' })).outcome, path).toBe('deny');
      expect((await judge('move_file', { from: path, to: 'x' })).outcome, path).toBe('deny');
    }
    expect((await call('list_files', {})).files).toEqual([
      'agents/me/AGENT.md',
      'agents/me/memory.md',
      'agents/you/AGENT.md',
    ]);
    const found = (await call('search', { query: 'needle' })).passages.map(({ path }) => path);
    expect(found).toEqual(['agents/me/memory.md', 'agents/you/AGENT.md']);
  });

  test('none writes a declaration, a baseline, .git or the state of an agent to come', async () => {
    const { judge } = agentWith(OPEN, { 'a.md': 'a' });
    const paths = [
      'agents/me/AGENT.md',
      'agents/new/agent.MD',
      'agents/permissions.baseline.json',
      '.git/hooks/pre-commit',
      'vendor/.GIT/config',
      'agents/new/inbox/1.json',
      'agents/new/memory.md',
    ];
    for (const path of paths) {
      expect((await judge('write_file', { path, content: '' })).reason, path).toMatch(/is protected/);
      expect((await judge('move_file', { from: 'a.md', to: path })).reason, path).toMatch(/is protected/);
    }
  });

  test('links do not open them, whichever end is the link', async () => {
    const { root, judge, call } = agentWith(OPEN, {
      ...files,
      'roles/x.md': '',
      'team/far/AGENT.md': '',
      'team/far/memory.md': 'needle',
    });
    symlinkSync('data/runs.db', join(root, 'soft'));
    linkSync(join(root, 'agents/you/memory.md'), join(root, 'hard'));
    symlinkSync('../team/far', join(root, 'agents/far'));
    mkdirSync(join(root, 'agents/x'));
    symlinkSync('../../roles/x.md', join(root, 'agents/x/AGENT.md'));
    for (const path of ['soft', 'hard', 'team/far/memory.md'])
      expect((await judge('read_file', { path })).reason).toMatch(/is protected/);
    expect((await judge('write_file', { path: 'roles/x.md', content: '' })).reason).toMatch(/declaration/);
    expect((await call('search', { query: 'needle' })).passages).toHaveLength(2);
  });

  test('a glob that names .env opens it', async () => {
    const { call } = agentWith('permissions: { read: ["**", "**/.env.example"] }', {
      '.env.example': 'A=',
      '.env': 'A=1',
    });
    expect((await call('read_file', { path: '.env.example' })).text).toBe('A=');
    await expect(call('read_file', { path: '.env' })).rejects.toThrow(/names them/);
  });
});

describe('reading', () => {
  test('following `more` gives the whole of any file, in bounded pieces', async () => {
    const content = `${'short line\n'.repeat(5000)}${'é€'.repeat(20_000)}\nlast`;
    const { call } = agentWith('', { 'big.txt': content });
    let text = '';
    for (let args: object | undefined = {}; args;) {
      const piece = await call('read_file', { path: 'big.txt', ...args });
      expect(Buffer.byteLength(piece.text)).toBeLessThanOrEqual(32 * 1024);
      text += piece.text;
      args =
        piece.more && Object.fromEntries([...piece.more.matchAll(/(\w+_\w+) (\d+)/g)].map(([, key, n]) => [key, +n]));
    }
    expect(text).toBe(content);
  });

  test('a range of lines, an empty file, and what cannot be read', async () => {
    const { call } = agentWith('', { a: '1\n2\n3\n', empty: '', binary: new Uint8Array([1, 0, 2]) });
    expect(await call('read_file', { path: 'a', start_line: 2, end_line: 2 })).toEqual({
      path: 'a',
      start_line: 2,
      end_line: 2,
      total_lines: 3,
      text: '2\n',
    });
    expect(await call('read_file', { path: 'empty' })).toMatchObject({ text: '', total_lines: 0 });
    await expect(call('read_file', { path: 'a', start_line: 4 })).rejects.toThrow('only 3 lines');
    await expect(call('read_file', { path: 'binary' })).rejects.toThrow('not a UTF-8 text');
  });

  test('listing agrees with git on nested .gitignore files', async () => {
    const names = [
      'a.log',
      'keep.log',
      'top',
      'build/x',
      'src/top',
      'src/b.log',
      'src/gen/y',
      'src/build/z',
      'src/build/q.log',
      'src/c.ts',
      'lib/build',
      'lib/A.LOG',
    ];
    const { root, call } = agentWith('', {
      '.gitignore': '\ufeff*.log\r\n!keep.log\r\n/top\r\nbuild/\r\n',
      'src/.gitignore': 'gen\n!b.log\n!build/\n',
      ...Object.fromEntries(names.map((name) => [name, ''])),
    });
    const git = (...args: string[]) =>
      execFileSync('git', args, { cwd: root, env: { PATH: process.env.PATH }, encoding: 'utf8' });
    git('init', '-q');
    expect((await call('list_files', {})).files.sort()).toEqual(
      git('ls-files', '-o', '--exclude-standard').trim().split('\n').sort(),
    );
  });

  test('a long listing comes in pages, and a folder stands for its files', async () => {
    const { call } = agentWith('', Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`app/[id]/${n}.ts`, ''])));
    const first = await call('list_files', { glob: 'app/[id]' });
    const second = await call('list_files', { glob: '**/*.ts', offset: 500 });
    expect(first.more).toMatch(/offset 500/);
    expect(new Set([...first.files, ...second.files]).size).toBe(600);
  });
});

describe('changing', () => {
  test('a change waits with its diff, unless auto covers each of its real paths', async () => {
    const auto =
      'auto: [{ tool: write_file, when: { path: "docs/drafts/**" } }, { tool: move_file, when: { path: "docs/drafts/**" } }]';
    const { judge } = agentWith(`${DOCS}\n${auto}`, { 'docs/a.md': 'one\n', 'docs/drafts/d.md': '' });
    expect(await judge('write_file', { path: 'docs/drafts/../a.md', content: 'two\n' })).toEqual({
      outcome: 'require_approval',
      paths: ['docs/a.md'],
      kind: 'file_change',
      reason: 'permissions.write "docs/**" permits it, and no auto rule covers it',
      capability: { files: [{ path: 'docs/a.md', sha256: sha256('one\n') }] },
      presentation: {
        summary: 'replace docs/a.md',
        diff: '--- a/docs/a.md\n+++ b/docs/a.md\n@@ -1,1 +1,1 @@\n-one\n+two\n',
      },
    });
    expect(await judge('write_file', { path: 'docs/drafts/b.md', content: '' })).toMatchObject({
      outcome: 'allow',
      reason: 'permissions.write "docs/**"; auto: write_file when path is "docs/drafts/**"',
    });
    expect((await judge('move_file', { from: 'docs/drafts/d.md', to: 'docs/drafts/e.md' })).outcome).toBe('allow');
    expect((await judge('move_file', { from: 'docs/a.md', to: 'docs/drafts/e.md' })).outcome).toBe('require_approval');
  });

  test('G2: a change is bound to the content that its diff was made against', async () => {
    const { root, prepare } = agentWith(OPEN, { a: 'one' });
    const calls = [
      await prepare('write_file', { path: 'a', content: 'x' }),
      await prepare('delete_file', { path: 'a' }),
      await prepare('write_file', { path: 'b', content: 'x' }),
    ];
    for (const name of ['a', 'b']) writeFileSync(join(root, name), 'theirs');
    for (const { execute } of calls) await expect(execute()).rejects.toThrow(/changed after/);
    expect([read(root, 'a'), read(root, 'b')]).toEqual(['theirs', 'theirs']);
  });

  test('edits keep mode, BOM and line ends, and apply all or none', async () => {
    const { root, call } = agentWith(OPEN, { 'a.sh': '\ufeffone\r\ntwo\r\n', b: 'x x y' });
    chmodSync(join(root, 'a.sh'), 0o750);
    const first = { path: 'a.sh', old: 'one\ntwo', new: '$&\n2' };
    await expect(call('edit_file', { edits: [first, { path: 'b', old: 'z', new: '' }] })).rejects.toThrow(
      /edit 2, in b.*not in/,
    );
    await expect(call('edit_file', { edits: [first, { path: 'b', old: 'x', new: '' }] })).rejects.toThrow(
      /more than once/,
    );
    await call('edit_file', { edits: [first, { path: 'b', old: 'y', new: 'z' }, { path: './b', old: 'z', new: 'w' }] });
    expect([read(root, 'a.sh'), read(root, 'b')]).toEqual(['\ufeff$&\r\n2\r\n', 'x x w']);
    expect(statSync(join(root, 'a.sh')).mode & 0o777).toBe(0o750);
    expect(readdirSync(root).sort()).toEqual(['a.sh', 'agents', 'b']);
  });

  test('write, move and delete; a move neither overwrites nor reveals', async () => {
    const { root, call } = agentWith(`${TOOLS}\npermissions: { read: ["docs/**"], write: ["**"] }`, {
      'docs/b': 'b',
      secret: 's',
    });
    symlinkSync('b', join(root, 'docs/link'));
    await call('write_file', { path: 'docs/new/deep/a', content: 'a' });
    await expect(call('move_file', { from: 'docs/new/deep/a', to: 'docs/b' })).rejects.toThrow(/already exists/);
    await expect(call('move_file', { from: 'secret', to: 'docs/s' })).rejects.toThrow(/permissions.read/);
    await expect(call('edit_file', { edits: [{ path: 'secret', old: 's', new: 't' }] })).rejects.toThrow(
      /permissions.read/,
    );
    await expect(call('delete_file', { path: 'docs/link' })).rejects.toThrow(/is a link/);
    await call('move_file', { from: 'docs/new/deep/a', to: 'docs/other/a' });
    await call('delete_file', { path: 'docs/b' });
    expect(read(root, 'docs/other/a')).toBe('a');
    expect(['docs/new/deep/a', 'docs/b'].filter((path) => existsSync(join(root, path)))).toEqual([]);
  });

  test('G4: a failure after the first file is an unknown outcome, and one before it changes nothing', () => {
    const root = scratch({ 'folder/x': '', file: '' });
    const write = (path: string) => ({ kind: 'write', content: 'new', file: { path, absolute: join(root, path) } });
    expect(() => commit([write('a'), write('folder')])).toThrow(UnknownOutcomeError);
    rmSync(join(root, 'a'));
    expect(() => commit([write('a'), write('file/x')])).toThrow(/^E[A-Z]+/);
    expect(readdirSync(root).sort()).toEqual(['file', 'folder']);
  });

  test('a diff turns the old content into the new, also past the bound on effort', async () => {
    const text = fc.string({ unit: fc.constantFrom('a', 'b', '\n', '-', '+ ') });
    const many = (word: string) => Array.from({ length: 800 }, (_, n) => word + n).join('\n');
    const holds = async (before: string, after: string) =>
      applyPatch(
        before,
        await diffOf([{ file: { path: 'f' }, before: Buffer.from(before), after: Buffer.from(after) }]),
      ) === after;
    await fc.assert(fc.asyncProperty(text, text, holds), {
      examples: [
        [many('a'), many('b')],
        ['', `${many('a')}\n${many('b')}\n`],
      ],
    });
  });
});
