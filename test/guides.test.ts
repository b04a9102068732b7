// Each guide is followed from its first command to its last, against the built package.
//
// Left out, each by a `leaveOut` below: `npm install` and `pip install`, which need a registry (`npm run test:package`
// installs the tarball); starting a coding CLI, whose part is played through the installed hook (`npm run test:hosts`
// runs the real ones); and the question for a real model.
import { execFileSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { hasPython, pythonFolder } from '../scripts/python.mjs';
import { hasSsh } from './approvals/office.ts';
import { hostIn, SETTINGS } from './hosts/project.ts';
import { outputPattern, reading } from './support/guide.ts';
import { repository } from './support/process.ts';
import { hasSandbox } from './support/sandbox.ts';
import { scratch } from './support/scratch.ts';
import { hasTerminal } from './support/terminal.ts';

test('every guide is followed here', () => {
  const followed = ['approve.md', 'coding-cli.md', 'python.md', 'team.md', 'typescript.md'];
  expect(readdirSync(join(repository, 'docs/guides'))).toEqual(followed);
});

test.each([
  [['done'], 'done\n', true],
  [['done'], 'paying\ndone\n', false],
  [['…', 'done'], 'paying\ndone\n', true],
  [['a … c'], 'a b c\n', true],
  [['a … c'], 'a b\nb c\n', false],
  [['a.c'], 'abc\n', false],
])('the output shown as %j, against %j: %s', (prints, output, isMatch) => {
  expect(outputPattern(prints).test(output)).toBe(isMatch);
});

describe.skipIf(!hasTerminal)('a reader follows', () => {
  test.skipIf(!hasSandbox)('coding-cli', async () => {
    const guide = reading('coding-cli', { files: { '.env': 'TOKEN=secret\n' } });
    const remote = scratch();
    const author = '-c user.name=T -c user.email=t@example.test';
    await guide.shell(`git init --bare ${remote} && git init -b main && git ${author} commit --allow-empty -m first`);
    const pushed = async () => (await guide.shell(`git -C ${remote} branch --list`)).stdout;

    guide.leaveOut('npm install -g');
    const installed = await guide.run('agentrt-hook install claude');
    expect(installed).toContain(`Start it in this folder with: ${guide.leaveOut('claude')}\n`);

    const host = hostIn(guide, 'claude');
    const bash = async (command: string) => host.sh((await host.before('Bash', { command })).input.command).done;
    expect(await bash('echo tested')).toMatchObject({ code: 0, stdout: 'tested\n' });
    await guide.shell(`git remote add origin ${remote}`);
    const push = bash('git push origin main');
    await expect.poll(async () => (await guide.shell('agentrt inbox -list')).stdout).toContain('git push');
    expect(await pushed()).toBe('');
    await guide.approveInInbox();
    expect([(await push).code, await pushed()]).toEqual([0, '  main\n']);

    expect(guide.read('agents/coder/AGENT.md')).toMatch(/^ +# network:/m);
    await guide.run('agentrt manifest explain');
    await guide.run('agentrt-hook doctor');
    await guide.run('agentrt-hook uninstall');
    expect((await guide.shell('agentrt-hook doctor')).stdout).toContain('the hook is not installed');
    guide.finish();

    const others = [...guide.page.matchAll(/^\| .* \| `(agentrt-hook install (\w+))` \| `(.*)` \|$/gm)];
    expect(others.map(([, , name]) => name)).toEqual(['codex', 'gemini']);
    for (const [, install, name, starting] of others) {
      expect((await guide.shell(install)).stdout).toContain(`Start it in this folder with: ${starting}\n`);
      expect(guide.read(SETTINGS[name])).toContain('agentrt-hook');
    }
  });

  test('typescript', async () => {
    const guide = reading('typescript');
    guide.leaveOut('npm install');
    guide.linkPackage();
    for (const order of ['A-1', 'A-1', 'A-2', 'A-3']) await guide.run(`node refund.mjs ${order}`);
    await guide.approveInInbox('node_modules/.bin/agentrt inbox');
    await guide.run('node refund.mjs A-3');
    guide.finish();
  });

  test.skipIf(!hasPython && !process.env.CI)('python', async () => {
    const python3 = `${execFileSync('python3', ['-c', 'import sys; print(sys.executable)'])}`.trim();
    const env = { PYTHONPATH: join(pythonFolder, 'src'), PYTHONDONTWRITEBYTECODE: '1' };
    const guide = reading('python', { programs: { python3 }, env });
    guide.leaveOut('npm install -g');
    guide.leaveOut('pip install');
    await guide.run('agentrt-gate init');
    await guide.run('export AGENTRT_GATE_TOKEN');

    // The usual port may be taken, so the gate gets a free one, which then stands for it.
    const usual = /127\.0\.0\.1:\d+/.exec((await guide.shell('agentrt-gate --help')).stdout)[0];
    const { output, prints } = guide.background('agentrt-gate', '--listen 0');
    await expect.poll(() => output.stdout).toContain('\n');
    const [address] = /127\.0\.0\.1:\d+/.exec(output.stdout);
    expect(output.stdout.replace(address, usual)).toMatch(outputPattern(prints));
    await guide.run(`export AGENTRT_GATE_URL=http://${usual}`, { edit: (line) => line.replace(usual, address) });

    await guide.run('python3 refund.py');
    expect(guide.read('refund.py').trimEnd().split('\n').length).toBeLessThan(20);
    await guide.approveInInbox();
    await guide.run('python3 refund.py');
    guide.finish();
  });

  test('team', async () => {
    const guide = reading('team', { files: { 'README.md': '# Kiln\n\nKiln fires pots.\n' } });
    await guide.run('ask init');
    expect(await guide.run('ask architect')).toContain('Kiln fires pots.');
    expect(await guide.answer('ask scribe', /\[y\]/, 'y\n')).toContain('+ > Kiln fires pots.');
    expect(guide.list('notes')).toHaveLength(1);
    expect(guide.leaveOut('ask architect')).toContain('--model claude');

    await guide.run('agentrt manifest generate');
    await guide.run('agentrt manifest verify', { exitCode: 1 });
    expect(await guide.shell('ask reviewer hello')).toMatchObject({
      code: 2,
      stdout: expect.stringContaining('baseline'),
    });
    await guide.run('agentrt manifest generate');
    await guide.run('ask reviewer');

    const { output } = guide.background('agent-runner');
    await guide.run('id=$(ask architect');
    await expect.poll(() => output.stdout + output.stderr).toContain('[architect] answered');
    await guide.run('ask wait');
    guide.finish();
  });

  test.skipIf(!hasSsh)('approve', async () => {
    const guide = reading('approve');
    const answers = () => guide.read('runner.log').match(/answered/g);
    await guide.run('echo');
    await guide.run('ask init');
    guide.background('agent-runner');
    await guide.run('ask scribe');
    // The runner makes the database, without which the inbox does not open.
    await expect.poll(async () => (await guide.shell('agentrt inbox -list')).stdout).toContain('scribe wants');
    expect(guide.list('notes')).toEqual([]);
    await guide.approveInInbox();
    await expect.poll(answers).toHaveLength(1);
    expect(guide.list('notes')).toHaveLength(1);

    for (const beginning of ['mkdir', 'ssh-keygen', 'agentrt approvers add', 'export AGENTRT_DB', 'ask scribe'])
      await guide.run(beginning);
    await guide.runUntilShown('agentrt inbox -list');
    expect((await guide.shell('agentrt approve -all -yes')).stdout).toContain('needs the signature of 1 approver');
    await guide.answer('agentrt approve', '[y/N]', 'y\n');
    await expect.poll(answers).toHaveLength(2);
    expect(guide.list('notes')).toHaveLength(2);

    for (const beginning of ['agentrt verify |', 'agentrt verify -head', 'agentrt export']) await guide.run(beginning);
    const [, seq] = /PROBLEM at seq (\d+)/.exec(await guide.run('agentrt verify -export', { exitCode: 1 }));
    const later = `agentrt verify -export log.jsonl -approvers agents/approvers.yaml -from ${Number(seq) + 1}`;
    expect(await guide.shell(later)).toMatchObject({ code: 0, stdout: expect.stringContaining('approved by ann') });
    guide.finish();
  });
});
