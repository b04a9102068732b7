import { existsSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { describe, expect, test } from 'vitest';
import { command, repository } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';

const CATALOG = ['catalog', 'examples/in', '--out', 'examples/out'];
const APPROVED = ['--approve-exact', `agent-librarian ${CATALOG.join(' ')}`];
const RECORDS = ['--records-out', 'records'];

function project() {
  const cwd = scratch({ 'examples/in/a.md': '---\ntools: "CONTENT *"\n---\n', 'private/a.md': '# A' });
  const text = (path) => readFileSync(join(cwd, path), 'latin1');
  return {
    cwd,
    text,
    json: (path) => JSON.parse(text(path)),
    tree: () => readdirSync(cwd, { recursive: true }).sort(),
    wrapper: (...args) => command('agent-librarian-wrapper', args, { cwd, env: { AGENTRT_DB: 'unasked.db' } }),
  };
}

describe('propose', () => {
  test('describes the command and writes nothing but a state draft that is asked for', async () => {
    const { wrapper, tree, json } = project();
    const before = tree();
    const proposal = JSON.parse((await wrapper('propose', ...CATALOG)).stdout);
    expect(proposal).toMatchObject({
      requested_action: 'catalog',
      exact_command: APPROVED[1],
      expected_reads: ['examples/in'],
      expected_writes: ['examples/out'],
      expected_generated_files: expect.arrayContaining(['examples/out/index.json', 'examples/out/catalog.md']),
      approval_required: true,
      approval_instruction: expect.stringContaining(`--approve-exact '${APPROVED[1]}'`),
      sensitivity: 'synthetic-public',
      sensitivity_warning: expect.any(String),
      source_protection_note: expect.any(String),
      non_certification_note: expect.any(String),
    });
    const isSummary = new Ajv2020().compile(JSON.parse(readFileSync(proposal.summary_handoff.schema, 'utf8')));
    const { schema_version, exact_command, sensitivity } = proposal;
    const summary = { schema_version, exact_command, sensitivity, written_by: 'model', summary: '', findings: [] };
    expect([false, true].map((certifies_safety) => isSummary({ ...summary, certifies_safety }))).toEqual([true, false]);
    expect(tree()).toEqual(before);

    await wrapper('propose', ...CATALOG, '--state-out', 'state.json');
    expect(json('state.json')).toMatchObject({ status: 'proposed', exact_command: APPROVED[1] });
    expect(tree()).toEqual([...before, 'state.json']);
  });

  test.each([
    [['report', './private/../examples/new'], 'synthetic-public'],
    [['report', 'shortcut'], 'synthetic-public'],
    [['report', 'examples/../private'], 'unclear'],
    [['report', 'examples/away'], 'unclear'],
    [['report', 'examples/away/../new'], 'unclear'],
    [['report', 'examples-old'], 'unclear'],
    [['report', 'private/examples/a'], 'unclear'],
    [['catalog', 'private', '--out', 'examples/out'], 'unclear'],
    [['catalog', 'examples/in', '--out', 'private/out'], 'unclear'],
  ])('judges %j on real paths', async (action, sensitivity) => {
    const { wrapper, cwd } = project();
    symlinkSync('../private', join(cwd, 'examples/away'));
    symlinkSync('examples/in', join(cwd, 'shortcut'));
    expect(JSON.parse((await wrapper('propose', ...action)).stdout).sensitivity).toBe(sensitivity);
  });

  test('refuses a path through a link that leads nowhere, which cannot be judged', async () => {
    const { wrapper, cwd } = project();
    symlinkSync('../later', join(cwd, 'examples/out'));
    expect(await wrapper('propose', ...CATALOG)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('leads nowhere'),
    });
  });
});

describe('run', () => {
  test("reports on the repository's example once approved", async () => {
    const action = ['report', 'examples/generated-catalog'];
    const approval = ['--approve-exact', `agent-librarian ${action.join(' ')}`];
    expect(await command('agent-librarian-wrapper', ['run', ...action, ...approval], { cwd: repository })).toEqual(
      await command('agent-librarian', action, { cwd: repository }),
    );
  });

  test('keeps nothing but the catalog unless asked', async () => {
    const { wrapper, tree } = project();
    const before = tree();
    expect(await wrapper('run', ...CATALOG, ...APPROVED)).toMatchObject({ code: 0, stderr: '' });
    expect(tree().filter((path) => !path.startsWith('examples/out'))).toEqual(before);
    expect(tree()).toContain('examples/out/index.json');
  });

  test.each([
    [[], 'is missing', 'rejected'],
    [['--approve-exact', `${APPROVED[1]} `], 'is not the exact command', 'rejected'],
    [[...APPROVED, '--strict'], 'is not the exact command', 'rejected'],
    [[...APPROVED, '--sensitivity', 'work-internal'], 'blocked', 'none'],
    [[...APPROVED, '--sensitivity', 'unclear'], 'blocked', 'none'],
    [[...APPROVED, '--sensitivity', 'public'], 'is one of', 'none'],
    [[...APPROVED, '--include', '$(id)'], 'shell syntax', 'none'],
    [[...APPROVED, '--sensitivity', 'work-internal', '--sensitivity', 'private-local'], 'given twice', 'none'],
    [[...APPROVED, '--force'], 'unknown flag', 'none'],
    [[...APPROVED, 'more'], 'takes one folder', 'none'],
    [[...APPROVED, '--db', 'private'], 'private', 'none'],
  ])('G1: refuses %j, runs nothing and records that', async (args, reason, decision) => {
    const { wrapper, cwd, json } = project();
    const { code, stdout, stderr } = await wrapper('run', ...CATALOG, ...args, ...RECORDS);
    expect({ code, stdout }).toEqual({ code: 2, stdout: '' });
    expect(stderr).toContain(reason);
    expect(existsSync(join(cwd, 'examples/out'))).toBe(false);
    expect(json('records/runtime-state.json').status).toBe('refused');
    expect(json('records/approval-log.json').decision).toBe(decision);
    expect(json('records/execution-record.json')).toMatchObject({
      status: 'refused',
      exit_code: null,
      generated_files: [],
    });
  });

  test('runs nothing if its records cannot be written', async () => {
    const { wrapper, cwd } = project();
    expect(await wrapper('run', ...CATALOG, ...APPROVED, '--records-out', 'private/a.md')).toMatchObject({ code: 2 });
    expect(existsSync(join(cwd, 'examples/out'))).toBe(false);
  });

  test("private material runs with a warning, and the exit code is the backend's", async () => {
    const { wrapper, json } = project();
    const run = (folder) =>
      wrapper(
        'run',
        'validate',
        folder,
        '--sensitivity=private-local',
        ...RECORDS,
        `--approve-exact=agent-librarian validate ${folder}`,
      );
    expect(await run('private')).toMatchObject({ code: 1, stderr: expect.stringMatching(/^warning: .*private/) });
    expect(json('records/execution-record.json')).toMatchObject({ status: 'executed', exit_code: 1 });
    expect(await run('nowhere')).toMatchObject({ code: 2, stderr: expect.stringContaining('is not a folder') });
  });

  test('G3: each invocation is a new run that agentrt shows, and neither it nor a record holds content', async () => {
    const { wrapper, cwd, json, text, tree } = project();
    const agentrt = async (...args) => (await command('agentrt', ['-db', 'runs.db', ...args], { cwd })).stdout;
    const kept = ['--db', 'runs.db', ...RECORDS];
    await wrapper('run', ...CATALOG, ...APPROVED, ...kept);
    const first = json('records/execution-record.json');
    expect(first.generated_files).toHaveLength(4);
    expect(json('records/approval-log.json')).toMatchObject({ decision: 'approved', decided_by: 'tester' });
    expect(await agentrt('show', first.run_id)).toContain('exit_code');

    expect(await wrapper('run', ...CATALOG, ...kept)).toMatchObject({ code: 2 });
    const report = await wrapper(
      'run',
      'report',
      'examples/out',
      '--approve-exact=agent-librarian report examples/out',
      ...kept,
    );
    expect(report.stdout).toContain('CONTENT');
    expect((await agentrt('runs')).match(/COMPLETED|CANCELLED|WAITING/g).sort()).toEqual([
      'CANCELLED',
      'COMPLETED',
      'COMPLETED',
    ]);
    const retained = tree().filter((path) => /^(records\/|runs\.db)/.test(path));
    expect(retained.map(text).join('')).not.toMatch(/CONTENT|Entries|Worst/);
  });
});
