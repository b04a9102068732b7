import { cpSync, readdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { explainApproval } from '../../src/operator/inbox/index.ts';
import { commandPath, repository, start } from '../support/process.ts';
import { hasSandbox } from '../support/sandbox.ts';
import { writeFiles } from '../support/scratch.ts';
import { hookedProject, hostIn, PATH } from './project.ts';

const NO_HOLD = ['--hold', '0'];
const declared = (rules: string) => ({
  'agents/coder/AGENT.md': `---\ntools: [read_file, write_file, delete_file, run_command, fetch_url]\npermissions: { write: ["**"], exec: ["*"], unconfined: [./slow] }\n${rules}\n---\n`,
});

async function under(host: string, files = {}, flags = NO_HOLD) {
  const project = await hookedProject(host, files, flags);
  const played = hostIn(project, host);
  const end = (more = {}) => played.send({ hook_event_name: host === 'gemini' ? 'AfterAgent' : 'Stop', ...more }).done;
  return { ...project, ...played, end, bash: (command: string) => played.before('Bash', { command }) };
}

describe('it fails closed', () => {
  const READ = {
    hook_event_name: 'PreToolUse',
    session_id: 's',
    cwd: '/',
    tool_name: 'Read',
    tool_input: { file_path: 'a' },
  };

  test('on what is no event, and on a missing or damaged database or declaration', async () => {
    const { root, send, sh } = await under('claude');
    const refused = async ({ done }, why: string) =>
      expect(await done).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(why) });
    const direct = (input: string) => sh(`node ${commandPath('agentrt-hook')} claude`, input);
    await refused(direct(''), 'stdin is not an event');
    await refused(direct('[]'), 'no hook_event_name');
    await refused(direct(JSON.stringify({ ...READ, hook_event_name: 'BeforeTool' })), 'is not an event that');
    await refused(send({ ...READ, tool_input: 'a' }), 'an object as tool_input');
    writeFiles(root, { 'agents/coder/AGENT.md': '---\npermisions: {}\n---\n' });
    await refused(send(READ), 'AGENT.md line 2');
    writeFiles(root, { '.agentrt/runs.db': 'not a database, but long enough to be looked at' });
    await refused(send(READ), 'not an agentrt runs database');
    rmSync(join(root, '.agentrt'), { recursive: true });
    await refused(send(READ), 'there is no database');
  });

  test('on a declaration that is wider than its baseline, which hostSandbox makes it', async () => {
    const { root, read, send, sh } = await under('claude');
    await sh(`node ${commandPath('agentrt')} manifest generate --out agents/permissions.baseline.json`).done;
    expect((await send(READ).done).code).toBe(0);
    writeFiles(root, {
      'agents/coder/AGENT.md': read('agents/coder/AGENT.md').replace('# hostSandbox', 'hostSandbox'),
    });
    expect(await send(READ).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(`may now run "npm test" under a coding CLI's sandbox`),
    });
  });

  test('when its host has died, and leaves the approval for the same call', async () => {
    const p = await under('claude', declared(''), []);
    const write = p.eventBefore('Write', { file_path: 'a', content: 'text\n' });
    const first = p.send(write);
    const approval = await p.waiting();
    expect(approval).toMatchObject({
      kind: 'file_change',
      presentation: { summary: 'create a', diff: expect.stringContaining('+text') },
    });
    first.child.kill('SIGKILL');
    await expect.poll(() => first.child.signalCode).toBe('SIGKILL');
    await p.approve(approval);
    expect((await first.done).stdout).not.toContain('"allow"');
    expect(await p.timeline()).toEqual(['write_file awaiting_approval']);
    expect(await p.replyOf(p.send(write))).toEqual({});
    expect(await p.timeline()).toEqual(['write_file executing']);
  });
});

test('a rejection and a pause reach the model, and an approver sees where a value came from', async () => {
  const p = await under('claude', declared(''), []);
  await p.send({ hook_event_name: 'UserPromptSubmit', prompt: 'Write to ann@example.com' }).done;
  const reply = p.before('mcp__mail__send', { to: 'ann@example.com', cc: 'eve@example.net' });
  const approval = await p.waiting();
  expect((await p.withStore((store) => explainApproval(store, approval))).origins).toMatchObject([
    { source: 'request' },
    { source: 'model' },
  ]);
  await p.agentrt('reject', approval.runId, '-note', 'not Eve', '-yes');
  expect((await reply).reason).toMatch(/rejected.*not Eve/);

  const paused = await under('claude');
  await paused.before('Read', { file_path: 'package.json' });
  await paused.agentrt('pause', '-owner', 'coder', '-yes');
  expect((await paused.before('Write', { file_path: 'a', content: '' })).reason).toContain('changes are paused');
});

test('calls on which the host says nothing are settled by what is known, and only an outside one is in doubt', async () => {
  const p = await under('gemini');
  const write = (path: string) => p.before('write_file', { file_path: path, content: 'new' });
  await Promise.all([write('written'), write('written')]);
  await write('unwritten');
  await p.before('read_file', { file_path: 'package.json' });
  const mcp = () => p.before('mcp_mail_send', {}, { mcp_context: { server_name: 'mail', tool_name: 'send' } });
  await mcp();
  await p.approve(await p.waiting());
  expect(await mcp()).toEqual({});
  writeFiles(p.root, { written: 'new' });
  await p.end();
  expect(await p.timeline()).toEqual([
    'write_file done',
    'write_file done',
    'write_file failed',
    'read_file cancelled',
    'mail/send interrupted',
  ]);
  expect(await p.pending()).toMatchObject([{ tool: 'mail/send', interrupted: true }]);
  expect((await mcp()).reason).toContain('may already have taken effect');
  expect(await p.agentrt('verify', '-state')).toMatchObject({ code: 0 });
});

test("a cap on a tool counts that tool's part of a patch", async () => {
  const p = await under('codex', {
    ...declared('auto: [write_file, delete_file]\ncaps: [{ tool: delete_file, max: 1, per: 1h }]'),
    a: '',
    b: '',
  });
  const patch = (text: string) => p.before('apply_patch', { command: `*** Begin Patch\n${text}\n*** End Patch` });
  expect(await patch('*** Delete File: a')).toEqual({});
  expect((await patch('*** Add File: c\n+c\n*** Delete File: b')).reason).toContain('caps: delete_file up to 1 call');
});

describe.skipIf(!hasSandbox)('a command', () => {
  test('runs once, as it was written, and no other line gets past the prompt of Codex', async () => {
    const p = await under('codex');
    const { input } = await p.bash(`printf '%s\\n' "it's" $((6 * 7)) >> out; cat out; echo é >&2; exit 7`);
    const asks = async (command: string) =>
      (await p.send({ hook_event_name: 'PermissionRequest', tool_name: 'Bash', tool_input: { command } }).done).stdout;
    expect(await asks(input.command)).toContain('"behavior":"allow"');
    expect([await asks(`${input.command}; id`), await asks('id')]).toEqual(['', '']);
    expect(await p.sh(input.command, '', join(p.root, 'src')).done).toMatchObject({
      code: 7,
      stdout: "it's\n42\n",
      stderr: expect.stringMatching(/^é\n/),
    });
    expect(await p.sh(input.command).done).toMatchObject({ code: 126, stderr: expect.stringContaining('did not run') });
    expect(p.read('src/out')).toBe("it's\n42\n");

    await p.bash('git push origin main');
    await p.approve(await p.waiting());
    const push = await p.bash('git push origin main');
    expect((await p.sh(push.input.command, '', join(p.root, 'src')).done).stderr).toContain(
      'it was approved to start in',
    );
    expect(p.pushed()).toBe(false);
  });

  test('that is killed is in doubt only outside the sandbox, and one that never started keeps its approval', async () => {
    const p = await under('claude', declared('auto: [run_command]'));
    writeFiles(p.root, { slow: '#!/bin/sh\necho started; while echo . && kill -0 $PPID; do sleep 0.1; done\n' });
    await p.sh('chmod +x slow').done;
    async function killed(line: string) {
      const running = p.sh(`exec ${(await p.bash(line)).input.command}`);
      await expect.poll(() => running.output.stdout).toContain('started');
      running.child.kill('SIGKILL');
      await running.done;
    }
    await killed('sh slow');
    await p.bash('true');
    await p.bash('./slow');
    await p.approve(await p.waiting());
    await p.bash('./slow');
    await p.end({ agent_id: 'another' });
    expect(await p.timeline()).toEqual(Array(3).fill('run_command executing'));
    await p.end();
    expect(await p.timeline()).toEqual(['run_command done', 'run_command cancelled', 'run_command decided']);
    expect(await p.pending()).toEqual([]);
    await killed('./slow');
    await p.end();
    expect(await p.pending()).toMatchObject([{ args: { command: './slow' }, interrupted: true }]);
  });

  test('can be granted by its commands, and amended', async () => {
    const p = await under('claude', declared(''));
    await p.bash('git log -1 | wc -l');
    expect((await p.agentrt('grant', (await p.waiting()).runId, '-for', '1h', '-yes')).stdout).toContain(
      'argv is "git log" or "wc -l"',
    );
    expect((await p.bash('git log --oneline')).input).toBeDefined();
    expect((await p.bash('git log; echo one')).reason).toContain('still waits');
    expect(await p.agentrt('approve', (await p.waiting()).runId, '-set', 'command=echo two', '-yes')).toMatchObject({
      code: 0,
    });
    const { input } = await p.bash('git log; echo one');
    expect(await p.sh(input.command).done).toMatchObject({
      stdout: 'two\n',
      stderr: expect.stringContaining('an approver changed'),
    });
  });

  test("leaves no new settings of a host, and cannot change the hook's own code", async () => {
    const p = await under('gemini');
    rmSync(join(p.root, '.env'));
    const installed = join(p.root, 'node_modules/agentrt');
    cpSync(join(repository, 'dist/bin'), join(installed, 'dist/bin'), { recursive: true });
    symlinkSync(join(repository, 'node_modules'), join(installed, 'node_modules'));
    const script = 'node_modules/agentrt/dist/bin/agentrt-hook.cjs';
    const { stdout } = await start(process.execPath, [script, 'install', 'gemini'], { cwd: p.root, env: { PATH } })
      .done;
    expect(stdout).toContain("holds the hook's own code");
    expect((await p.before('write_file', { file_path: script, content: '' })).reason).toContain("the hook's own code");

    const command = `mkdir .claude src/.codex; touch .mcp.json .env; : > ${script}`;
    const { stderr } = await p.sh((await p.before('run_shell_command', { command })).input.command).done;
    expect(stderr).toContain('Read-only file system');
    const names = [...readdirSync(p.root), ...readdirSync(join(p.root, 'src'))];
    expect(
      names
        .filter((name) => name.includes('set-aside'))
        .map((name) => name.replace(/\.set-.*/, ''))
        .sort(),
    ).toEqual(['.claude', '.codex', '.env', '.mcp.json']);
    expect(names).toContain('.gemini');
  });
});

test("a folder on the host's PATH cannot be written", async () => {
  const p = await under('claude', { '.venv/bin/python': '' });
  const event = {
    session_id: 's',
    cwd: p.root,
    ...p.eventBefore('Write', { file_path: '.venv/bin/git', content: '' }),
  };
  const options = { cwd: p.root, env: { PATH: `${p.root}/.venv/bin` }, input: JSON.stringify(event) };
  const hook = start(process.execPath, [commandPath('agentrt-hook'), 'claude'], options);
  expect((await p.replyOf(hook)).reason).toContain("a folder on the coding CLI's PATH");
});

test("with no sandbox, a named command is left to the host's, which it may not ask to leave", async () => {
  const files = {
    'agents/coder/AGENT.md':
      '---\ntools: [run_command]\npermissions: { exec: ["*"], hostSandbox: [npm test] }\nauto: [run_command]\n---\n',
  };
  const p = await under('claude', files);
  const bare = (input: string, ...args: string[]) =>
    start(process.execPath, [commandPath('agentrt-hook'), ...args], { cwd: p.root, input });
  const bash = (input) =>
    p.replyOf(
      bare(JSON.stringify({ session_id: 's', cwd: p.root, ...p.eventBefore('Bash', input) }), 'claude', ...NO_HOLD),
    );
  expect(await bash({ command: 'npm test', dangerouslyDisableSandbox: true })).toEqual({
    input: { command: 'npm test' },
  });
  expect((await bash({ command: 'npm test; ls' })).reason).toContain('still waits');
  expect((await bare('', 'doctor').done).stdout).toMatch(
    /can write the database and so approve calls[^]*own sandbox is off/,
  );
});

test('fetches, listings and searches are held to the permissions', async () => {
  const front = 'tools: [fetch_url, list_files, grep]\npermissions: { network: [example.com] }';
  const p = await under('gemini', { 'agents/coder/AGENT.md': `---\n${front}\n---\n` });
  const claude = hostIn(p, 'claude');
  await p.cli('install', 'claude');
  const replies = await Promise.all([
    p.before('web_fetch', { prompt: 'Read https://example.com/a' }),
    p.before('web_fetch', { prompt: 'Compare https://example.com/a with https://example.net/b' }),
    claude.before('WebFetch', { url: 'https://example.net/', prompt: 'Read it' }),
    p.before('list_directory', { dir_path: 'src' }),
    claude.before('Grep', { pattern: 'sum', path: 'src' }),
    p.before('grep_search', { pattern: 'TOKEN' }),
    p.before('read_file', { file_path: 'package.json' }),
  ]);
  const outside = expect.stringContaining('example.net is outside permissions.network');
  expect(replies.map(({ reason }) => reason)).toEqual([
    ...[undefined, outside, outside, undefined, undefined],
    expect.stringContaining('run grep in the shell'),
    expect.stringContaining("read_file is not among this agent's tools"),
  ]);
});
