import { spawnSync } from 'node:child_process';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { command, repository } from '../support/process.ts';
import { bwrapPath, hasSandbox } from '../support/sandbox.ts';
import { scratch } from '../support/scratch.ts';
import { agentFile, script, STAND_IN, team, write, WRITER } from '../support/team.ts';

const BASELINE = 'agents/permissions.baseline.json';
const reader = (glob: string) => agentFile(`tools: [read_file]\npermissions: { read: ["${glob}"] }`);

async function reviewedTeam() {
  const made = team({ a: reader('docs/**'), b: reader('docs/**') });
  const accept = () => command('agentrt', ['manifest', 'generate', '--out', BASELINE], { cwd: made.root });
  await accept();
  return { ...made, accept };
}

/** A PATH with the sandbox, and of the machine's other programs only node. */
function pathWithSandbox() {
  const folder = scratch();
  symlinkSync(bwrapPath, join(folder, 'bwrap'));
  symlinkSync(process.execPath, join(folder, 'node'));
  return folder;
}

test('a run records the hash of the manifest that was reviewed', async () => {
  const { ask, agentrt, read } = await reviewedTeam();
  expect((await ask('a', 'hello')).code).toBe(0);
  const { runs } = JSON.parse((await agentrt('-json', 'runs')).stdout);
  expect(runs.map((run) => run.manifest_sha256)).toEqual([JSON.parse(read(BASELINE)).manifestSha256]);
});

test('a baseline in YAML is enforced too', async () => {
  const { ask, put, root } = team({ a: reader('docs/**') });
  await command('agentrt', ['manifest', 'generate', '--out', 'agents/permissions.baseline.yaml'], { cwd: root });
  put({ 'agents/a/AGENT.md': reader('**') });
  expect(await ask('a', 'hello')).toMatchObject({ code: 2, stderr: expect.stringContaining('baseline.yaml') });
  expect((await command('agentrt', ['manifest', 'verify'], { cwd: root })).code).toBe(1);
});

test('an agent wider than the baseline does not start until that is accepted; the others do', async () => {
  const { ask, put, calls, accept } = await reviewedTeam();
  put({
    'agents/a/AGENT.md': reader('**'),
    'agents/b/AGENT.md': reader('docs/api/**'),
    'agents/new/AGENT.md': reader('x'),
  });
  const finding = expect.stringContaining('agents/a/AGENT.md:4: medium tool.filesystem.read.widened');
  expect(await ask('a', 'hello')).toMatchObject({ code: 2, stderr: finding });
  expect(await ask('doctor')).toMatchObject({ code: 2, stdout: finding });
  expect(await ask('new', 'hello')).toMatchObject({ code: 2, stderr: expect.stringContaining('agent.added') });
  expect(calls()).toEqual([]);
  expect((await ask('b', 'hello')).code).toBe(0);
  await accept();
  expect((await ask('a', 'hello')).code).toBe(0);
});

test('the model that counts is the one in effect, and a broken baseline stops everything', async () => {
  const { ask, startAsk, put, read, calls } = await reviewedTeam();
  const refused = { code: 2, stderr: expect.stringContaining('agent.model.changed') };
  expect(await ask('a', 'hello', '--model', `${STAND_IN} x`)).toMatchObject(refused);
  expect(await startAsk(['a', 'hello'], { env: { ASK_MODEL: `${STAND_IN} x` } }).done).toMatchObject(refused);
  put({ [BASELINE]: read(BASELINE).replace('docs/**', '**') });
  expect(await ask('a', 'hello')).toMatchObject({ code: 2, stderr: expect.stringContaining('does not match') });
  expect(calls()).toEqual([]);
});

test('a runner takes an agent offline when the baseline narrows, and back when it allows it', async () => {
  const { runner, put, accept, read } = await reviewedTeam();
  const narrow = read(BASELINE);
  put({ 'agents/a/AGENT.md': reader('**') });
  await accept();
  const { output } = await runner();
  put({ [BASELINE]: narrow });
  await expect.poll(() => output.stderr).toMatch(/\[a\].*not served: a is wider/);
  await accept();
  await expect.poll(() => output.stderr.match(/\[a\] online/g)).toHaveLength(2);
  expect(output.stderr).not.toContain('[b] offline');
});

test('G2: a file that changes during the wait voids its approval, and the new diff is shown', async () => {
  const { startAsk, approvalOf, put, read } = team({ a: agentFile(WRITER) }, { 'out/a': 'first\n' });
  const asking = startAsk(['a', script(write('out/a'))]);
  const decide = await approvalOf(asking);
  expect(asking.output.stderr).toContain('-first');
  put({ 'out/a': 'theirs\n' });
  await decide('approve');
  await expect.poll(() => asking.output.stderr).toMatch(/-theirs[^]*Waiting for a decision/);
  expect(read('out/a')).toBe('theirs\n');
  await (
    await approvalOf(asking)
  )('approve');
  expect((await asking.done).code).toBe(0);
  expect(read('out/a')).toBe('text\n');
});

test('ask doctor warns of a folder given as a glob', async () => {
  const { stdout } = await team({ a: reader('docs'), b: reader('docs/a') }, { 'docs/a': '' }).ask('doctor');
  expect(stdout.match(/^warning.*/gm)).toEqual([
    expect.stringContaining('line 4: "docs" is a folder; write "docs/**"'),
  ]);
});

test.skipIf(!hasSandbox)('ask doctor warns of a glob that the sandbox cannot enforce, and of no sandbox', async () => {
  const { ask, startAsk } = team({
    a: agentFile('tools: [run_command]\npermissions: { exec: [ls], write: ["docs/*.md"] }'),
  });
  expect((await startAsk(['doctor'], { env: { PATH: pathWithSandbox() } }).done).stdout).toMatch(
    /warning a: .*cannot enforce the write glob "docs\/\*.md"/,
  );
  expect((await ask('doctor')).stdout).toMatch(/warning a: there is no sandbox/);
});

test.skipIf(!hasSandbox)('a command ends when the process that serves its agent is killed', async () => {
  const { startAsk } = team({
    a: agentFile('tools: [run_command]\npermissions: { exec: [node] }\nauto: [run_command]'),
  });
  const argv = ['node', '-e', `process.title = 'orphan' + ${process.pid}; setInterval(() => {}, 99)`];
  const isRunning = () =>
    spawnSync('ps', ['-eo', 'args'], { encoding: 'utf8' }).stdout.includes(`orphan${process.pid}`);
  const { child } = startAsk(['a', script({ tool: 'run_command', args: { argv } })], {
    env: { PATH: pathWithSandbox() },
  });
  await expect.poll(isRunning).toBe(true);
  child.kill('SIGKILL');
  await expect.poll(isRunning).toBe(false);
});

test.skipIf(!hasSandbox)(
  "ask init's engineer fixes a bug unasked, and the Vitest suite then passes in the sandbox",
  async () => {
    const { root, ask, startAsk, read, calls, agentrt } = team(
      {},
      {
        'package.json': JSON.stringify({ type: 'module', scripts: { test: 'vitest run' } }),
        'vitest.config.js': 'export default {};',
        'src/add.js': 'export const add = (a, b) => a - b;\n',
        'test/add.test.js': `import { expect, test } from 'vitest';
      import { add } from '../src/add.js';
      test('adds', () => expect(add(2, 3)).toBe(5));`,
        'node_modules/.bin/.keep': '',
      },
    );
    symlinkSync(join(repository, 'node_modules/vitest'), join(root, 'node_modules/vitest'));
    symlinkSync('../vitest/vitest.mjs', join(root, 'node_modules/.bin/vitest'));
    await ask('init');

    const npmTest = { tool: 'run_command', args: { argv: ['npm', 'test'] } };
    const fix = { tool: 'edit_file', args: { edits: [{ path: 'src/add.js', old: 'a - b', new: 'a + b' }] } };
    const asked = ['engineer', script(npmTest, fix, npmTest), '--model', STAND_IN];
    const { code, stdout } = await startAsk(asked, { env: { PATH: pathWithSandbox() } }).done;

    expect(calls()[1].prompt).toContain('expected -1 to be 5');
    expect({ code, stdout }).toEqual({ code: 0, stdout: expect.stringMatching(/exit_code"?: ?0[^]*1 passed/) });
    expect(read('src/add.js')).toContain('a + b');
    expect((await agentrt('verify')).code).toBe(0);
  },
);
