import { cpSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, onTestFinished, test } from 'vitest';
import { readDeclaration } from '../../src/agents/team.ts';
import { approveShown, createGate, openStore } from '../../src/api/index.ts';
import { toolboxFor } from '../../src/tools/index.ts';
import { command, repository } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';

const librarian = (args, options = {}) => command('agent-librarian', args, { cwd: repository, ...options });

test('examples/generated-catalog is current (to renew it, catalog examples/sample-collection into it)', async () => {
  const [committed, out] = [join(repository, 'examples/generated-catalog'), scratch()];
  cpSync(join(committed, 'index.json'), join(out, 'index.json'));
  cpSync(join(committed, 'diagnostics.json'), join(out, 'diagnostics.json'));
  expect(await librarian(['catalog', 'examples/sample-collection', '--out', out, '--strict'])).toMatchObject({
    code: 0,
    stderr: '',
  });
  for (const name of ['index.json', 'overlap-report.json', 'diagnostics.json', 'catalog.md']) {
    expect(readFileSync(join(out, name), 'utf8'), name).toBe(readFileSync(join(committed, name), 'utf8'));
  }
});

test('report names the worst files and the closest pairs', async () => {
  const { code, stdout } = await librarian(['report', 'examples/generated-catalog']);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Worst files\n- agents\/do-everything.md: /);
  expect(stdout).toMatch(/Closest pairs\n- 0.66 capability_overlap: skills\/changelog-entry\/SKILL.md and /);
});

test('a failed file exits 0, or under --strict 2 after the catalog is written', async () => {
  const cwd = scratch({ 'in/bad.json': '{', 'in/good.md': '# Good' });
  const strict = await librarian(['catalog', 'in', '--out', 'out', '--strict'], { cwd });
  expect(strict).toMatchObject({ code: 2, stderr: expect.stringContaining('failed: bad.json: invalid JSON') });
  expect(await librarian(['validate', 'out'], { cwd })).toMatchObject({ code: 0 });
  expect(await librarian(['catalog', 'in', '--out', 'out'], { cwd })).toMatchObject({ code: 0 });
});

test.each(['validate', 'report'])('%s exits 1 on an invalid catalog', async (action) => {
  const { code, stdout, stderr } = await librarian([action, scratch({ 'index.json': '[]' })]);
  expect({ code, stdout }).toEqual({ code: 1, stdout: '' });
  expect(stderr).toMatch(/index.json: the top level must be object\noverlap-report.json: missing/);
});

test.each([
  [[], 'name an action'],
  [['catalogue', '.'], 'did you mean catalog?'],
  [['catalog', '.'], 'needs one --out'],
  [['catalog', 'nowhere', '--out', 'out'], 'is not a folder'],
  [['catalog', '.', '--out', 'out', '--include', '[z-a]'], 'runs backwards'],
  [['report', '.', '--strict'], 'takes no --strict'],
])('%j is a usage error', async (args, message) => {
  const cwd = scratch();
  const { code, stderr } = await librarian(args, { cwd });
  expect(code).toBe(2);
  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toContain(message);
  expect(existsSync(join(cwd, 'out'))).toBe(false);
});

test('catalog loads neither SQLite nor Ajv', async () => {
  const cwd = scratch({
    'in/a.yaml': 'name: a',
    'probe.mjs': `import { createRequire } from 'node:module';
      process.on('exit', () => console.error(Object.keys(createRequire(import.meta.url).cache).join()));`,
  });
  const env = { NODE_OPTIONS: `--import ${pathToFileURL(join(cwd, 'probe.mjs'))}` };
  expect((await librarian(['catalog', 'in', '--out', 'out'], { cwd, env })).stderr).not.toMatch(/ajv|sqlite/);
  expect((await librarian(['validate', 'out'], { cwd, env })).stderr).toMatch(/ajv/);
});

test("the example team's librarian asks before it catalogs, and then reports", async () => {
  const root = scratch();
  for (const path of ['agents/librarian/AGENT.md', 'examples/sample-collection']) {
    cpSync(join(repository, path), join(root, path), { recursive: true });
  }
  const agentsDir = join(root, 'agents');
  const declaration = readDeclaration(agentsDir, 'librarian');
  const store = await openStore(':memory:');
  onTestFinished(() => store.close());
  const gate = createGate({ store, ...toolboxFor({ declaration, root, agentsDir, db: ':memory:' }) });

  const call = { key: 'one', tool: 'catalog', args: { source: 'examples/sample-collection', out: 'catalog' } };
  const { runId, approval } = await gate.call(call);
  expect(existsSync(join(root, 'catalog'))).toBe(false);
  await approveShown(store, { runId, approvalId: approval.id, hash: approval.hash, by: 'tester' });
  expect(await gate.call(call)).toMatchObject({ status: 'done', result: { ok: true } });
  const { result } = await gate.call({ key: 'two', tool: 'report', args: { path: 'catalog' } });
  expect(result.text).toContain('agents/do-everything.md');
});
