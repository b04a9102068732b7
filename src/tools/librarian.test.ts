import { existsSync, linkSync, mkdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeFiles } from '../../test/support/scratch.ts';
import { agentWith } from '../../test/support/toolbox.ts';

const declare = (permissions, more = '') => `tools: [catalog, validate, report]\npermissions: ${permissions}\n${more}`;
const NARROW = declare('{ read: ["open/**", "out/**"], write: ["out/**"] }');
const FILES = { 'open/a.md': '# A', 'private/b.md': '# B' };
const seenIn = (root) =>
  JSON.parse(readFileSync(join(root, 'out/diagnostics.json'), 'utf8')).files.map((file) => file.source_path);

test('G1: a catalog neither reads nor names what its agent may not read', async () => {
  const { root, call } = agentWith(NARROW, FILES);
  symlinkSync('../open/a.md', join(root, 'private/link.md'));
  expect(await call('catalog', { source: '.', out: 'out' })).toMatchObject({ ok: true });
  expect(seenIn(root)).toEqual(['open/a.md']);
  expect(await call('validate', { path: 'out' })).toMatchObject({ ok: true });
  expect((await call('report', { path: 'out' })).text).toContain('Worst files\n- open/a.md');
  writeFiles(root, { 'out/index.json': '{' });
  expect(await call('validate', { path: 'out' })).toMatchObject({
    ok: false,
    text: expect.stringContaining('invalid JSON'),
  });
});

test('G1: protected files stay out of a catalog, whatever the permissions', async () => {
  const { root, call, judge } = agentWith(declare('{ read: ["**"], write: ["**"] }'), {
    'agents/other/AGENT.md': '',
    'agents/other/memory.md': 'private',
    'agents/other/inbox/1.json': '{}',
    '.env.json': '{}',
  });
  linkSync(join(root, 'agents/other/memory.md'), join(root, 'copy.md'));
  await call('catalog', { source: '.', out: 'out' });
  expect(seenIn(root)).toEqual(['agents/me/AGENT.md', 'agents/other/AGENT.md']);
  for (const args of [
    { source: 'agents/other/inbox', out: 'out' },
    { source: '.', out: 'agents/other/inbox' },
    { source: '.', out: '.git' },
  ]) {
    expect(await judge('catalog', args)).toMatchObject({
      outcome: 'deny',
      reason: expect.stringContaining('protected'),
    });
  }
});

test.each([
  ['catalog', { source: 'private', out: 'out' }, 'permissions.read'],
  ['catalog', { source: '..', out: 'out' }, 'outside the project'],
  ['catalog', { source: 'open', out: 'out/away' }, 'private/index.json is outside permissions.write'],
  ['catalog', { source: 'open', out: 'open/new' }, 'outside permissions.write'],
  ['catalog', { source: 'open', out: 'linked' }, 'is a link'],
  ['validate', { path: 'private' }, 'outside permissions.read'],
  ['report', { path: 'out/away' }, 'outside permissions.read'],
])('G1: %s %j is denied', async (tool, args, reason) => {
  const { root, judge } = agentWith(NARROW, FILES);
  for (const folder of ['out', 'linked']) mkdirSync(join(root, folder));
  symlinkSync('../private', join(root, 'out/away'));
  symlinkSync('../out/index.json', join(root, 'linked/index.json'));
  expect(await judge(tool, args)).toMatchObject({ outcome: 'deny', reason: expect.stringContaining(reason) });
});

test('a catalog waits for approval unless an auto rule covers all four files', async () => {
  const outcomeWith = async (auto) => {
    const { judge } = agentWith(declare('{ write: ["out/**"] }', auto), FILES);
    return (await judge('catalog', { source: 'open', out: 'out' })).outcome;
  };
  expect(await outcomeWith('')).toBe('require_approval');
  expect(await outcomeWith('auto: [{ tool: catalog, when: { path: "out/*.json" } }]')).toBe('require_approval');
  expect(await outcomeWith('auto: [{ tool: catalog, when: { path: "out/**" } }]')).toBe('allow');
});

test('G2: a file that appeared after the verdict is not replaced', async () => {
  const { root, prepare } = agentWith(NARROW, FILES);
  const { execute } = await prepare('catalog', { source: 'open', out: 'out' });
  writeFiles(root, { 'out/catalog.md': 'Mine' });
  await expect(execute()).rejects.toThrow('changed after');
  expect(existsSync(join(root, 'out/index.json'))).toBe(false);
});
