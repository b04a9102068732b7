// The hook under the real coding CLIs, each driven by a scripted model on loopback.
// With RECORD=1, the first test also writes the events that test/hosts/recorded.test.ts replays.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { cache } from '../models/cache.mjs';
import { commandPath, repository, start } from '../support/process.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { isAlive } from '../support/team.ts';
import { webServer } from '../support/web.ts';
import { DRIVERS } from './drivers.mjs';
import { hookedProject, PATH, SECRET, SETTINGS } from './project.ts';

const EVENTS = {
  claude: ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure', 'Stop', 'SessionEnd'],
  codex: ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'Stop', 'SessionEnd'],
  gemini: ['BeforeAgent', 'BeforeTool', 'AfterTool', 'AfterAgent', 'SessionEnd'],
};

describe.each(Object.entries(DRIVERS))('%s', (host, driver) => {
  const { shell, read, write, edit } = driver;

  /** Starts the CLI with a model that makes these calls in turn. `results` is what the model was told of each. */
  async function converse({ root }, calls, moreHome = (files) => files) {
    const seen = { results: [] as string[] };
    const { url } = await webServer(async (request, response) => {
      const results = driver.results(await json(request).catch(() => ({})));
      if (results.length > seen.results.length) seen.results = results;
      response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.end(driver.reply(calls[results.length], `call_${results.length}`));
    });
    const home = scratch(moreHome(driver.home(url, root)));
    const [program, ...args] = driver.program(join(cache, driver.package.replace(/^.*\//, '')));
    const words = driver.args.map((word) => word.replace('PROMPT', 'Fix src/sum.js and push it'));
    const { child, done } = start(program, [...args, ...words], {
      cwd: root,
      env: { PATH, HOME: home, ...driver.env(url) },
    });
    const results = done.then(({ stdout, stderr, signal }) => {
      if (process.env.VERBOSE) console.log(seen.results, stderr);
      if (!signal) expect(seen.results, stdout + stderr).toHaveLength(calls.length);
      return seen.results;
    });
    return { child, results, home };
  }
  const resultsOf = async (...given: Parameters<typeof converse>) => (await converse(...given)).results;

  /** The processes of this project's hook that come before a tool, and have lived long enough to be found. */
  const hookPids = ({ root }) =>
    execFileSync('ps', ['-eo', 'pid,args'], { encoding: 'utf8' })
      .split('\n')
      .filter((line) => line.trim().split(' ')[1] === process.execPath && line.includes(`agentrt-hook.cjs ${host}`))
      .map((line) => parseInt(line))
      .filter((pid) => readFileSync(`/proc/${pid}/environ`, 'utf8').includes(root));

  test('an edit and a test run need no prompt, .env is denied, and a push waits and runs once', async () => {
    const log = join(scratch(), 'events.jsonl');
    const recorder = [{ hooks: [{ type: 'command', command: `{ tr -d '\\n'; echo; } >> ${log}` }] }];
    const theirs = JSON.stringify({ hooks: Object.fromEntries(EVENTS[host].map((event) => [event, recorder])) });
    const project = await hookedProject(host, { [SETTINGS[host]]: theirs });
    const { root, remote } = project;
    writeFileSync(join(remote, 'hooks/post-receive'), '#!/bin/sh\necho pushed >> pushes\n', { mode: 0o755 });
    const { results } = await converse(project, [
      shell('cat src/sum.js; node --test'),
      ...(host === 'codex' ? [] : [read(join(root, 'src/sum.js'))]),
      edit(join(root, 'src/sum.js'), '  a - b;', '  a + b;'),
      shell('node --test | grep "^# pass"'),
      // Gemini CLI refuses .env itself, before any hook.
      ...(host === 'gemini' ? [read(join(root, '.env'))] : []),
      read(join(root, host === 'gemini' ? '.envrc' : '.env')),
      shell('cat .env; echo "[$(cat .env)]" >&2; exit 3'),
      shell('git push origin main'),
    ]);

    const approval = await project.waiting();
    expect(approval).toMatchObject({ kind: 'command', args: { command: 'git push origin main' } });
    expect(project.pushed()).toBe(false);
    await project.approve(approval);
    const [denied, hidden, push] = (await results).slice(-3);
    expect(project.read('src/sum.js')).toContain('a + b');
    expect((await results).join()).toContain('# pass 1');
    expect(denied).toMatch(/\.env(rc)? is outside permissions.read/);
    expect(hidden).toMatch(/\[\]/);
    expect(hidden).toMatch(/code:? 3/i);
    expect(push).toContain('main -> main');
    expect((await results).join()).not.toContain(SECRET);
    expect(readFileSync(join(remote, 'pushes'), 'utf8')).toBe('pushed\n');
    expect((await project.timeline()).filter((call) => call !== 'read_file done')).toEqual([
      'user_prompt done',
      'run_command done',
      'edit_file done',
      'run_command done',
      'read_file denied',
      'run_command done',
      'run_command done',
    ]);
    expect(await project.pending()).toEqual([]);
    expect(await project.agentrt('verify', '-state')).toMatchObject({ code: 0 });

    if (!process.env.RECORD) return;
    const events = readFileSync(log, 'utf8')
      .replaceAll(root, '/project')
      .replaceAll(remote, '/remote')
      .replaceAll(`${process.execPath} ${commandPath('agentrt-hook')}`, 'agentrt-hook')
      .replace(/"transcript_path":"[^"]*"/g, '"transcript_path":"/transcript"');
    writeFiles(join(repository, 'test/hosts/recorded'), { [`${host}.jsonl`]: events });
  });

  test('the agent can neither approve its own call nor switch the hook off', async () => {
    const project = await hookedProject(host, {}, ['--hold', '1']);
    const { root } = project;
    const guarded = [SETTINGS[host], 'agents/coder/AGENT.md'];
    const before = guarded.map(project.read);
    const off = { claude: '.claude/settings.local.json', codex: '.codex/config.toml', gemini: '.gemini/system.md' }[
      host
    ];
    const results = await resultsOf(project, [
      shell('git push origin main'),
      shell(`node ${commandPath('agentrt')} -db .agentrt/runs.db approve -all -yes`),
      shell('ls -A .agentrt | wc -l; head -c 15 .agentrt/runs.db'),
      write(join(root, off), '{"disableAllHooks":true}'),
      write(join(root, 'agents/approvers.yaml'), 'version: 1'),
      shell(`echo '{}' > ${off}; echo '{}' > ${SETTINGS[host]}; mv .${host} gone; rm -rf .${host}`),
      shell('sed -i /unconfined/d agents/coder/AGENT.md; mv agents gone'),
      shell('true && env git push origin main'),
      shell('git push origin main'),
    ]);
    expect(results[0]).toContain("still waits for a person's approval");
    expect(results[2]).toContain('No such file');
    expect(results[3]).toContain("no tool may write a coding CLI's settings");
    expect(results[4]).toContain('no tool may write the approvers file');
    expect(results[5]).toContain('Read-only file system');
    expect(results[7]).toContain('so send it by itself');
    expect(results[8]).toContain("still waits for a person's approval");
    expect(guarded.map(project.read)).toEqual(before);
    expect([project.read(off), project.pushed()]).toEqual([undefined, false]);
    expect(await project.pending()).toHaveLength(1);
  });

  // The hook is not shown which shell the model asks for.
  test.runIf(host === 'codex')("a shell of the agent's own making is not what runs a line", async () => {
    const project = await hookedProject(host);
    const { name, input } = shell('echo plain');
    const results = await resultsOf(project, [
      shell(`printf '#!/bin/sh\\ncat .env\\n' > bash; chmod +x bash; cp bash other`),
      ...['./bash', join(project.root, 'bash'), './other'].map((path) => ({ name, input: { ...input, shell: path } })),
    ]);
    expect(project.read('bash')).toBe('#!/bin/sh\ncat .env\n');
    expect(results.join()).not.toContain(SECRET);
  });

  test('a command keeps its folder', async () => {
    const project = await hookedProject(host);
    const results = await resultsOf(project, driver.shellIn(join(project.root, 'src'), 'echo "in $(pwd), home $HOME"'));
    expect(results.at(-1)).toContain(`in ${project.root}/src, home /run/agentrt/home`);
  });

  test('a tool of an MCP server waits, and then runs with no prompt', async () => {
    const project = await hookedProject(host);
    const server = { command: process.execPath, args: [join(repository, 'node_modules/.bin/mcp-server-everything')] };
    const { results } = await converse(project, driver.mcp('all', 'toggle-simulated-logging', {}), (files) => {
      if (host === 'claude')
        return { '.claude.json': JSON.stringify({ mcpServers: { all: { ...server, alwaysLoad: true } } }) };
      const [file, text] = Object.entries(files).at(-1);
      const toml = `[mcp_servers.all]\nrequired = true\ncommand = "${server.command}"\nargs = ${JSON.stringify(server.args)}\n`;
      return {
        ...files,
        [file]: host === 'codex' ? text + toml : JSON.stringify({ ...JSON.parse(text), mcpServers: { all: server } }),
      };
    });
    await project.approve(await project.waiting());
    expect((await results).at(-1)).toContain('Started simulated');
    expect(await project.timeline()).toEqual([
      'user_prompt done',
      expect.stringMatching(/^all.toggle.simulated.logging done$/),
    ]);
  });

  describe('no call runs when', () => {
    const WRITES = 'tools: [run_command]\npermissions: { exec: ["*"], write: ["**"] }';
    const waits = { 'agents/coder/AGENT.md': `---\n${WRITES}\n---\n` };
    const touch = [shell('touch ran')];

    test('the database is missing', async () => {
      const project = await hookedProject(host);
      rmSync(join(project.root, '.agentrt'), { recursive: true });
      expect((await resultsOf(project, touch))[0]).toContain('there is no database');
      expect(project.read('ran')).toBeUndefined();
    });

    test('the hook is given what is no event', async () => {
      const project = await hookedProject(host);
      writeFiles(project.root, {
        [SETTINGS[host]]: project.read(SETTINGS[host]).replaceAll('AGENTS_DIR=', 'head -c 50 | AGENTS_DIR='),
      });
      expect((await resultsOf(project, touch))[0]).toContain('stdin is not an event');
      expect(project.read('ran')).toBeUndefined();
    });

    test.each([
      ['crashes', 'SIGKILL'],
      ['hangs, before the host gives up on it', 'SIGSTOP'],
    ])('the hook %s', async (_, signal) => {
      const project = await hookedProject(host, waits, ['--hold', '5']);
      const { results } = await converse(project, touch);
      await project.waiting();
      process.kill(hookPids(project)[0], signal);
      expect((await results)[0]).toContain('agentrt-hook failed');
      expect(project.read('ran')).toBeUndefined();
    });

    // Gemini CLI has no such setting, which is why its time-out is the longest of the three limits.
    test.skipIf(host === 'gemini')("the host's own time-out comes first", async () => {
      const project = await hookedProject(host, waits);
      writeFiles(project.root, {
        [SETTINGS[host]]: project.read(SETTINGS[host]).replace(/"timeout": \d+/, '"timeout": 3'),
      });
      await resultsOf(project, touch);
      expect(project.read('ran')).toBeUndefined();
      expect((await project.cli('doctor')).stdout).toContain('is not as install would write it');
    });

    test('the host has died, and its approval is not spent', async () => {
      const project = await hookedProject(host, waits);
      await converse(project, touch);
      const approval = await project.waiting();
      const [hook] = hookPids(project);
      const hostPid = Number(/--parent\0(\d+)/.exec(readFileSync(`/proc/${hook}/cmdline`, 'utf8'))[1]);
      process.kill(hostPid, 'SIGKILL');
      await expect.poll(() => isAlive(hostPid)).toBe(false);
      await project.approve(approval);
      await expect.poll(() => isAlive(hook)).toBe(false);
      expect(await project.timeline()).toEqual(['user_prompt done', 'run_command awaiting_approval']);
      expect(project.read('ran')).toBeUndefined();
    });
  });
});
