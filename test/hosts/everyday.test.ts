// The hook among what a working project already has: git, its hooks, the host's own rules, and the proxy.
import { mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { commandPath, startCommand } from '../support/process.ts';
import { hasSandbox } from '../support/sandbox.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { hookedProject, hostIn, SETTINGS } from './project.ts';

const COMMIT = 'git -c user.name=T -c user.email=t@example.test commit -qm';

async function under(host: string, files = {}) {
  const project = await hookedProject(host, files, ['--hold', '0']);
  const played = hostIn(project, host);
  const bash = (command: string) => played.before(host === 'gemini' ? 'run_shell_command' : 'Bash', { command });
  const run = async (line: string) => played.sh((await bash(line)).input.command).done;
  async function approved(line: string) {
    expect((await bash(line)).reason).toContain('still waits');
    await project.approve(await project.waiting());
    return run(line);
  }
  const write = async (path: string) => (await played.before('Write', { file_path: path, content: '' })).reason;
  return { ...project, ...played, bash, run, approved, write };
}

test.each(['claude', 'codex', 'gemini'])("git is not offered this machine's paths: %s", async (host) => {
  const p = await under(host);
  expect((await p.sh('git add -An').done).stdout).toMatch(/AGENT\.md/);
  expect((await p.sh('git add -An').done).stdout).not.toContain(`.${host}`);
  await p.cli('uninstall');
  expect(p.read('.git/info/exclude')).not.toMatch(/agentrt|\.(claude|codex|gemini)/);
});

test("a hook in Claude Code's shared settings is moved out of them", async () => {
  const p = await under('claude');
  writeFiles(p.root, { '.claude/settings.json': p.read(SETTINGS.claude).replace('{', '{\n  "model": "m",') });
  await p.cli('install', 'claude');
  expect(p.read('.claude/settings.json')).toBe('{\n  "model": "m"\n}\n');
});

test("Claude Code's rules about commands are carried over, or named", async () => {
  const permissions = { deny: ['Bash(rm:*)', 'Bash(git * main)', 'Read(./secrets/**)'], ask: ['Bash(npm publish *)'] };
  const p = await under('claude', { '.claude/settings.json': JSON.stringify({ permissions }) });
  expect((await p.bash('true && rm -r src')).reason).toContain('deny: run_command when argv is "rm"');
  expect((await p.bash('npm publish')).reason).toContain('still waits');
  expect(p.installed.stdout.match(/\w+\(.*\)(?= in .* does not hold)/g)).toEqual(permissions.deny.slice(1));
  writeFiles(p.root, { '.claude/settings.json': '{ "permissions": { "deny": ["Bash(curl:*)"] } }' });
  expect((await p.cli('doctor')).stdout).toContain('add { tool: run_command, when: { argv: "curl" } } to deny in');
});

describe.skipIf(!hasSandbox)('commands', () => {
  test('a checkout that takes the hook out is followed by its return, and by a notice', async () => {
    const p = await under('gemini', { [SETTINGS.gemini]: '{ "model": "m" }\n' });
    const installed = p.read(SETTINGS.gemini);
    writeFiles(p.root, { [SETTINGS.gemini]: '{ "model": "m" }\n' });
    await p.sh(`git add -f .gemini && ${COMMIT} settings`).done;
    expect((await p.cli('install', 'gemini', '--hold', '0')).stdout).toContain('git tracks .gemini/settings.json');
    expect((await p.approved('git checkout -- .')).stderr).toMatch(/TELL THE USER: .*the hook was put back/);
    expect(p.read(SETTINGS.gemini)).toBe(installed);
    await p.sh(`git add agents && ${COMMIT} agent`).done;
    expect((await p.approved('git checkout -q HEAD~1')).stderr).toContain('removed agents/coder/AGENT.md');
  });

  test('git that only looks may follow git that writes, and stays in the sandbox', async () => {
    const p = await under('claude');
    const { stdout } = await p.approved('git add src && git status -s && git diff --no-index /dev/null .env');
    expect(stdout).toContain('A  src/sum.js');
    expect(stdout).toContain('diff --git a/.env');
    expect(stdout).not.toContain('TOKEN');
    expect((await p.bash('git log --output=a && git push')).reason).toContain('send it by itself');
    expect((await p.bash('git stash')).reason).toContain('still waits');
  });

  test('a failure gets only the advice that bears on it', async () => {
    const p = await under('claude');
    expect((await p.run('false')).stderr).toBe('');
    expect((await p.run('grep -q TOKEN .env')).stderr).toMatch(/^agentrt: \.env appears empty[^\n]*\n$/);
    const { stderr } = await p.run('git config a.b c');
    expect(stderr).toContain('to permissions.unconfined');
    expect(stderr).not.toContain('git_commit');
  });

  test("git's hooks and the proxy's configs cannot be written", async () => {
    const config = 'version: 1\nservers:\n  a: { command: node, args: [server.js], tools: {} }\n';
    const entry = { command: 'agentrt-proxy', args: ['--config', 'conf/gate.yml'] };
    const guarded = {
      '.husky/pre-commit': 'true\n',
      'proxy.yaml': config,
      'proxy.pins.json': '{}',
      'server.js': '1',
      'conf/gate.yml': config,
    };
    const p = await under('claude', { ...guarded, '.mcp.json': JSON.stringify({ mcpServers: { entry } }) });
    await p.sh('git config core.hooksPath .husky/_').done;
    const names = Object.keys(guarded);
    for (const name of [...names, '.husky/pre-push']) expect(await p.write(name), name).toContain('is protected');
    await p.run(`for f in ${names.join(' ')} free; do echo x >> $f; done; mv .husky conf gone`);
    expect([...names, 'free'].map(p.read)).toEqual([...Object.values(guarded), 'x\n']);
  });
});

test('a call of our own proxy is left to it, unless it names a protected file or the name is also another', async () => {
  const proxy = { command: process.execPath, args: [commandPath('agentrt-proxy'), '--config', '/elsewhere/p.yaml'] };
  const other = { command: process.execPath, args: ['agentrt-proxy.cjs'] };
  const mcpServers = { gate: proxy, other, twice: proxy, twice__b: other };
  const p = await under('claude', { '.mcp.json': JSON.stringify({ mcpServers }) });
  expect(await p.before('mcp__gate__send', { to: 'a' })).toEqual({});
  expect(await p.pending()).toEqual([]);
  expect((await p.before('mcp__gate__read', { path: '.agentrt/runs.db' })).reason).toContain('is protected');
  for (const name of ['other__send', 'twice__b__send', 'unlisted__send'])
    expect((await p.before(`mcp__${name}`, {})).reason, name).toContain('still waits');
});

test("Claude Code may read its own conversation's saved output, and nothing else outside", async () => {
  const p = await under('claude');
  const jobs = `claude-${process.getuid()}/project`;
  const own = ['project/talk/tool-results/a.txt', `${jobs}/talk/tasks/a.output`];
  const others = ['project/other/tool-results/a.txt', `${jobs}/other/tasks/a.output`, 'project/talk/a.txt'];
  const outside = scratch(Object.fromEntries([...own, ...others].map((name) => [name, ''])));
  const link = `${jobs}/talk/tasks/link.output`;
  symlinkSync(join(outside, others[0]), join(outside, link));
  const more = { transcript_path: join(outside, 'project/talk.jsonl') };
  const reasonOf = async (name: string, tool = 'Read') =>
    (await p.before(tool, { file_path: join(outside, name), content: '' }, more)).reason;
  for (const name of own) expect(await reasonOf(name)).toBeUndefined();
  for (const name of [...others, link]) expect(await reasonOf(name), name).toContain('ask the user to copy it in');
  expect(await reasonOf(own[0], 'Write')).toContain('is outside the project');
});

test('a copy of the project is told to install again, and a patch in the shell to use the tool', async () => {
  const p = await under('codex');
  const { reason } = await p.before('Bash', { command: 'ls' }, { cwd: scratch() });
  expect(reason).toContain('agentrt-hook install codex');
  const patch = "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: package.json\n*** End Patch\nEOF";
  for (const line of [patch, `cd src && ${patch}`])
    expect((await p.bash(line)).reason).toContain('to the tool apply_patch');
});

test("the guide's web and inbox, and stats, find the project's database from any of its folders", async () => {
  const p = await under('claude');
  mkdirSync(join(p.root, 'deep'));
  const typed = (...words: string[]) => startCommand('agentrt', words, { cwd: join(p.root, 'deep') });
  const using = `using ${join(p.root, '.agentrt/runs.db')}\n`;
  for (const name of ['inbox', 'stats'])
    expect(await typed(name).done).toMatchObject({ code: 0, stderr: expect.stringContaining(using) });
  const { output } = typed('web', '-listen', '0');
  await expect.poll(() => output.stdout + output.stderr).toMatch(/http:\/\//);
  expect(output.stderr).toContain(using);
  expect((await typed('pending').done).stderr).toContain('name the database');
  rmSync(join(p.root, '.agentrt'), { recursive: true });
  expect((await typed('stats').done).stderr).toContain('name the database');
});
