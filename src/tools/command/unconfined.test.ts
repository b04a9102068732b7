import { chmodSync, existsSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { scratch, writeFiles } from '../../../test/support/scratch.ts';
import { agentWith } from '../../../test/support/toolbox.ts';
import { permissionsText } from '../../agents/permissions-text.ts';
import { parseDeclaration } from '../../permissions/index.ts';

const agent = (permissions: object, files = {}) =>
  agentWith(`tools: [run_command]\npermissions: ${JSON.stringify(permissions)}\nauto: [run_command]`, files);

function putProgram(root: string, path: string, script: string) {
  writeFiles(root, { [path]: `#!/bin/sh\n${script}\n` });
  chmodSync(join(root, path), 0o755);
}

test.each([[[]], [['*']], [['git push']]])('it waits whatever auto says, with exec %j', async (exec) => {
  const { judge } = agent({ exec, unconfined: ['git push'] });
  expect(await judge('run_command', { argv: ['git', 'push', 'origin'] })).toMatchObject({
    outcome: 'require_approval',
    presentation: {
      summary: 'run outside the sandbox: git push origin',
      warnings: [expect.stringMatching(/\/git runs outside the sandbox, as you/)],
    },
  });
  const other = await judge('run_command', { argv: ['git', '-c', 'a=b', 'push'] });
  expect(other.capability?.unconfined).toBeUndefined();
  expect(other.outcome === 'deny').toBe(!exec.includes('*'));
});

test("it has the user's home and variables", async () => {
  vi.stubEnv('HOME', scratch({ '.key': 'mine' }));
  vi.stubEnv('SSH_AUTH_SOCK', '/agent');
  const { call } = agent({ unconfined: ['sh'] });
  expect(await call('run_command', { argv: ['sh', '-c', 'cat ~/.key; echo $SSH_AUTH_SOCK'] })).toEqual({
    exit_code: 0,
    stdout: 'mine/agent\n',
    stderr: '',
  });
});

test('PATH leads neither it nor its children into the project', async () => {
  const { call, judge, root } = agent({ unconfined: ['sh', 'own'] });
  for (const path of ['bin/sh', 'bin/cat', 'bin/own', 'sh', 'cat']) putProgram(root, path, 'echo planted');
  const outside = scratch();
  symlinkSync(join(root, 'bin'), join(outside, 'folder'));
  symlinkSync(join(root, 'bin/sh'), join(outside, 'sh'));
  vi.stubEnv('PATH', ['', '.', 'bin', join(root, 'bin'), join(outside, 'folder'), outside, '/bin'].join(':'));
  expect((await call('run_command', { argv: ['sh', '-c', 'echo real | cat'] })).stdout).toBe('real\n');
  expect(await judge('run_command', { argv: ['own'] })).toEqual({
    outcome: 'deny',
    reason: 'own is not on PATH outside the project',
  });
});

test("an approval to run the project's own script is bound to its content", async () => {
  const { judge, call, root } = agent({ unconfined: ['./deploy.sh'] });
  const args = { argv: ['./deploy.sh'] };
  putProgram(root, 'deploy.sh', 'echo one');
  const before = await judge('run_command', args);
  expect(before.presentation.warnings).toContain('deploy.sh is a file of the project; read it before you approve');
  putProgram(root, 'deploy.sh', 'echo two');
  expect((await judge('run_command', args)).capability).not.toEqual(before.capability);
  expect((await call('run_command', args)).stdout).toBe('two\n');
});

test('G4: it is in doubt when it is cut off', async () => {
  const { call } = agent({ unconfined: ['sleep'] });
  await expect(call('run_command', { argv: ['sleep', '60'], timeout_seconds: 1 })).rejects.toMatchObject({
    code: 'unknown_outcome',
  });
});

test.skipIf(process.platform !== 'linux')('what an interrupted command left is set aside first', async () => {
  const { call, root } = agent(
    { unconfined: ['true'] },
    { '.git/config': '', '.agentrt/commands/unfinished-1.json': '{"writable":[""],"kept":[]}' },
  );
  expect((await call('run_command', { argv: ['true'] })).warnings).toEqual([expect.stringContaining('set aside')]);
  expect(existsSync(join(root, '.git'))).toBe(false);
});

test('the prompt states what commands may do', () => {
  const permissions = 'permissions: { exec: ["*"], unconfined: ["git push"], toolchains: ["~/.rustup"] }';
  const text = permissionsText(parseDeclaration('me', `---\n${permissions}\n---\n`), [
    { name: 'run_command', effect: 'local_mutation' },
  ]);
  expect(text).toContain('- run any command, in a sandbox\n');
  expect(text).toMatch(/outside the project.*: "~\/.rustup"\n/);
  expect(text).toMatch(/outside the sandbox, each time after a person's approval.*: "git push"\n/);
});
