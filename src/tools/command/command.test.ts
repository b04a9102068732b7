import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { hasSandbox } from '../../../test/support/sandbox.ts';
import { scratch, writeFiles } from '../../../test/support/scratch.ts';
import { agentWith } from '../../../test/support/toolbox.ts';
import { webServer } from '../../../test/support/web.ts';
import { toolchainVariables } from './environment.ts';

function agent(permissions: object, files = {}, options = {}) {
  const declared = JSON.stringify({ exec: ['node', 'echo', 'missing'], ...permissions });
  const made = agentWith(`tools: [run_command]\npermissions: ${declared}\nauto: [run_command]`, files, options);
  const node = (code: string, more = {}) => made.call('run_command', { argv: ['node', '-e', code], ...more });
  /** Of these calls on `fs`, those that succeed in a command. */
  async function succeeding(calls: string[]) {
    const tries = calls.map((call) => `try { fs.${call}; console.log(${JSON.stringify(call)}) } catch {}`);
    const { stdout, stderr } = await node(tries.join('\n'));
    expect(stderr).toBe('');
    return stdout.split('\n').slice(0, -1);
  }
  return { ...made, node, succeeding };
}
/** Each fails unless it reads something. */
const reads = (...paths: string[]) => paths.map((path) => `readFileSync('${path}')[0].toString()`);
const writes = (...paths: string[]) => paths.map((path) => `writeFileSync('${path}', 'new')`);
const doubt = (message: RegExp) => ({ code: 'unknown_outcome', message: expect.stringMatching(message) });
const isRunning = (marker: string) =>
  spawnSync('ps', ['-eo', 'args'], { encoding: 'utf8', env: {} }).stdout.includes(marker);

test('G9: only whole words of a declared prefix count, and no shell sees the rest', async () => {
  const { judge, call, root } = agent({ exec: ['git status', 'echo'] });
  for (const argv of [
    ['git'],
    ['git', 'push'],
    ['git status'],
    ['git', 'status;rm'],
    ['./git', 'status'],
    ['echo', '\0'],
  ]) {
    expect((await judge('run_command', { argv })).outcome).toBe('deny');
  }
  const words = ['&&', 'touch', 'x', '$(touch x)', '>x', '*'];
  expect((await call('run_command', { argv: ['echo', ...words] })).stdout).toBe(`${words.join(' ')}\n`);
  expect(existsSync(join(root, 'x'))).toBe(false);
});

describe.each(['in a sandbox', 'without one'])('%s', (where) => {
  const isSandboxed = where === 'in a sandbox';
  const it = test.skipIf(isSandboxed && !hasSandbox);
  const ready = (permissions = {}) => {
    if (!isSandboxed) vi.stubEnv('PATH', scratch());
    return agent(permissions);
  };

  it('auto holds only in a sandbox, and an approval says why not', async () => {
    const verdict = await ready().judge('run_command', { argv: ['echo'] });
    expect(verdict.outcome).toBe(isSandboxed ? 'allow' : 'require_approval');
    expect(verdict.reason).toMatch(isSandboxed ? /auto: run_command/ : /there is no sandbox, as/);
  });

  it('a failing exit is a result, output is bounded, and a missing program is an error', async () => {
    const { node, call } = ready();
    const result = await node(
      `console.log('first' + 'x'.repeat(5e6) + 'last'); console.error('bad'); process.exitCode = 3`,
    );
    expect(result).toEqual({
      exit_code: 3,
      stderr: 'bad\n',
      stdout: expect.stringMatching(/^firstx+\n…\[\d+ bytes omitted\]…\nx+last\n$/),
    });
    expect(result.stdout.length).toBeLessThan(17_000);
    await expect(call('run_command', { argv: ['missing'] })).rejects.toThrow(/missing/);
  });

  it('it has the declared variables and a minimal base, with a HOME and TMPDIR of its own', async () => {
    vi.stubEnv('DECLARED', 'a b');
    vi.stubEnv('UNDECLARED', 'secret');
    for (const name of toolchainVariables(() => true)) vi.stubEnv(name, undefined);
    const { node } = ready({ env: ['DECLARED', 'UNSET'] });
    const code = `for (const dir of [os.homedir(), os.tmpdir()]) fs.mkdtempSync(dir + '/x'); fs.mkdirSync(os.homedir() + '/once'); console.log(JSON.stringify(process.env))`;
    await node(code);
    const { LANG, LC_ALL, LC_CTYPE, TZ, USER, LOGNAME, PWD, ...env } = JSON.parse((await node(code)).stdout);
    expect(Object.keys(env).sort()).toEqual(['DECLARED', 'HOME', 'PATH', 'TMPDIR']);
    expect(env.DECLARED).toBe('a b');
  });

  it('the time limit and an abort end it, and its children', async () => {
    const { node, prepare } = ready();
    const marker = `marker${process.pid}x`;
    const code = `child_process.spawn('node', ['-e', 'setInterval(() => {}, 99)', 'child' + '${marker}']); setInterval(() => {}, 99)`;
    const timed = node(code, { timeout_seconds: 1 });
    if (isSandboxed) expect(await timed).toMatchObject({ exit_code: null, timed_out: true });
    else await expect(timed).rejects.toMatchObject(doubt(/timed out while it ran without a sandbox/));
    await expect.poll(() => isRunning(marker)).toBe(false);
    const stop = new AbortController();
    const running = (await prepare('run_command', { argv: ['node', '-e', code] })).execute(stop.signal);
    await expect.poll(() => isRunning(`child${marker}`)).toBe(true);
    stop.abort(new Error('cancelled'));
    if (isSandboxed)
      expect(await running).toMatchObject({ exit_code: null, warnings: [expect.stringMatching(/stopped/)] });
    else await expect(running).rejects.toMatchObject(doubt(/was stopped while it ran without a sandbox/));
    await expect.poll(() => isRunning(marker)).toBe(false);
  });
});

describe.skipIf(!hasSandbox)('the sandbox', () => {
  test('confines reads and writes to the declared folders', async () => {
    const outside = scratch({ secret: 's' });
    const files = {
      'docs/a': 'text',
      'docs/.env': 'text',
      'docs/.envs/prod': 'text',
      'src/a': 'text',
      'README.md': 'text',
      'private/a': 'text',
    };
    const { succeeding, root } = agent(
      { read: ['docs/**', 'README.md'], write: ['src/**'], scratch: ['build/tmp'] },
      files,
    );
    symlinkSync('../private/a', join(root, 'docs/link'));
    symlinkSync(outside, join(root, 'docs/node_modules'));
    const allowed = [...reads('docs/a', 'README.md', 'src/a'), ...writes('src/a', 'src/new', 'build/tmp/x')];
    const refused = [
      ...reads(
        'private/a',
        'docs/link',
        'docs/.env',
        'docs/.envs/prod',
        'docs/node_modules/secret',
        `${outside}/secret`,
      ),
      ...writes(
        'docs/a',
        'docs/new',
        'README.md',
        'new',
        'build/x',
        'private/new',
        `${outside}/new`,
        '/usr/new',
        '/new',
      ),
      `linkSync('docs/a', 'src/hard')`,
    ];
    expect(await succeeding([...allowed, ...refused])).toEqual(allowed);
    expect(readFileSync(join(root, 'build/tmp/x'), 'utf8')).toBe('new');
  });

  test('with every permission, a command still cannot approve itself or edit its permissions', async () => {
    const hidden = [
      'data/runs.db',
      'data/runs.db-wal',
      '.agentrt/x',
      'shared/messages/events.jsonl',
      'agents/you/memory.md',
      'agents/me/inbox/1.json',
      '.env',
    ];
    const readOnly = [
      'agents/you/AGENT.md',
      'agents/permissions.baseline.json',
      '.git/config',
      'lib/.git/config',
      'lib/AGENT.md',
    ];
    const { succeeding } = agent(
      { write: ['**'] },
      Object.fromEntries([...hidden, ...readOnly].map((path) => [path, 'text'])),
    );
    const allowed = [...reads(...readOnly), ...writes('new', 'lib/new', 'shared/messages/other')];
    const refused = [
      ...reads(...hidden),
      ...writes(...hidden, ...readOnly, 'agents/me/AGENT.md', 'data/runs.db-journal', 'agents/you/.pid', '.git/new'),
      `mkdirSync('agents/new')`,
      ...['agents', 'agents/me', 'data', 'shared', '.agentrt', '.git', '.env'].map(
        (path) => `renameSync('${path}', 'moved')`,
      ),
    ];
    expect(await succeeding([...allowed, ...refused])).toEqual(allowed);
  });

  test('git works although a file that it tracks is hidden', async () => {
    const { call, root } = agent({ exec: ['git diff'] }, { '.env.example': 'old', a: 'old' });
    for (const args of [
      ['init', '-q'],
      ['add', '.env.example', 'a'],
    ])
      spawnSync('git', args, { cwd: root });
    writeFiles(root, { '.env.example': 'secret', a: 'changed' });
    const { exit_code, stdout } = await call('run_command', { argv: ['git', 'diff'] });
    expect([exit_code, stdout.includes('+changed'), stdout.includes('secret')]).toEqual([0, true, false]);
  });

  test('a link that leads to the agents cannot be replaced', async () => {
    const { succeeding, root } = agent({ write: ['**'] }, { 'lib/a': 'text' });
    mkdirSync(join(root, 'config'));
    renameSync(join(root, 'agents'), join(root, 'config/team'));
    symlinkSync('config/team', join(root, 'agents'));
    const calls = [
      `unlinkSync('agents')`,
      `renameSync('config', 'lib/old')`,
      ...writes('config/team/me/AGENT.md', 'lib/new'),
    ];
    expect(await succeeding(calls)).toEqual(writes('lib/new'));
  });

  test('a glob that is not a whole folder allows less, never more, and is warned of', async () => {
    const { succeeding, node, judge } = agent({ write: ['docs/*.md'] }, { 'docs/a.md': 'text', 'docs/b.txt': 'text' });
    expect(await succeeding(writes('docs/a.md', 'docs/b.txt', 'docs/new.md', 'docs/new.txt'))).toEqual(
      writes('docs/a.md'),
    );
    const warnings = [
      expect.stringContaining('AGENT.md line 3: the sandbox cannot enforce the write glob "docs/*.md"'),
    ];
    expect((await node('')).warnings).toEqual(warnings);
    expect((await judge('run_command', { argv: ['node'] })).presentation.warnings).toEqual(warnings);
  });

  test('G2: an approval is bound to the toolchains that the command will see', async () => {
    const { capability } = await agent({ toolchains: ['~/.rustup'] }).judge('run_command', { argv: ['node'] });
    expect(capability.toolchains).toEqual(['~/.rustup']);
  });

  test('a scratch folder behind a link opens nothing', async () => {
    const outside = scratch();
    const { node, root } = agent({ scratch: ['out/tmp'] });
    symlinkSync(outside, join(root, 'out'));
    const result = await node(`fs.writeFileSync('out/tmp/x', '')`);
    expect(result).toMatchObject({ exit_code: 1, warnings: [expect.stringContaining('cannot write out/tmp')] });
    expect(readdirSync(outside)).toEqual([]);
  });

  test('there is no network, not even through a socket in the project', async () => {
    const web = await webServer((_, response) => response.end('hello'));
    const { node, root } = agent({});
    const socket = createServer().listen(join(root, 'service.sock'));
    onTestFinished(() => void socket.close());
    const attempt = (to: string) => `net.connect(${to}, () => process.exit(9)).on('error', () => console.log('no'));`;
    expect((await node(attempt(`${web.port}, '127.0.0.1'`) + attempt(`'service.sock'`))).stdout).toBe('no\nno\n');
  });

  test('G4: a command that is cut off while it has hosts is in doubt, and its output is kept', async () => {
    const { call, prepare, root } = agent({ exec: ['sh'], network: ['127.0.0.1:1'], scratch: ['out'] });
    const sh = (script: string, seconds = 60) => ({ argv: ['sh', '-c', script], timeout_seconds: seconds });
    await expect(call('run_command', sh('sleep 60', 1))).rejects.toMatchObject(
      doubt(/^the command timed out while it could reach 127.0.0.1:1/),
    );
    await expect(call('run_command', sh('kill -9 $$'))).rejects.toMatchObject(doubt(/was stopped/));
    expect(await call('run_command', sh('exit 7'))).toMatchObject({ exit_code: 7 });

    const stop = new AbortController();
    const script = 'seq 100000; echo waiting >&2; mkdir out/.git; sleep 60';
    const running = (await prepare('run_command', sh(script))).execute(stop.signal);
    await expect.poll(() => existsSync(join(root, 'out/.git'))).toBe(true);
    stop.abort();
    await expect(running).rejects.toMatchObject(
      doubt(/\nwarnings: out\/.git was set aside.*\nstderr: waiting\nstdout: …[\d\n]*\n100000$/),
    );
  });

  test('a command that is stopped before it starts is in no doubt', async () => {
    const { prepare, root } = agent({ exec: ['touch'], network: ['127.0.0.1:1'], scratch: ['out'] });
    const { execute } = await prepare('run_command', { argv: ['touch', 'out/x'] });
    expect((await execute(AbortSignal.abort())).warnings).toEqual(['the command was stopped before it started']);
    expect(existsSync(join(root, 'out'))).toBe(false);
  });

  test('a missing program is named in words, also behind the proxy', async () => {
    const { call } = agent({ network: ['127.0.0.1:1'] });
    expect(await call('run_command', { argv: ['missing'] })).toMatchObject({
      exit_code: 127,
      stderr: 'missing: no such program in the sandbox\n',
    });
  });

  test('each command reaches its own declared hosts, through a proxy, and no others', async () => {
    const servers = await Promise.all(['one', 'two'].map((text) => webServer((_, response) => response.end(text))));
    const code = `(async () => {
      const { hostname: host, port } = new URL(process.env.HTTP_PROXY);
      const send = (options, event) => new Promise((done) => http.request({ host, port, ...options }).on(event, (...all) => done(all)).end());
      for (const target of ${JSON.stringify(servers.map(({ host }) => host))}) {
        const [plain] = await send({ path: 'http://' + target + '/' }, 'response');
        const [tunnel, socket] = await send({ method: 'CONNECT', path: target }, 'connect');
        socket.write('GET / HTTP/1.0\\r\\n\\r\\n');
        const tunnelled = tunnel.statusCode === 200 ? (await socket.toArray()).join('').slice(-3) : tunnel.statusCode;
        console.log(plain.statusCode === 200 ? String(await plain.toArray()) : plain.statusCode, tunnelled);
      }
      process.exit();
    })()`;
    const results = await Promise.all(servers.map(({ host }) => agent({ network: [host] }).node(code)));
    expect(results.map(({ stdout }) => stdout)).toEqual(['one one\n403 403\n', '403 403\ntwo two\n']);
    expect(results[0].warnings).toEqual([expect.stringContaining(`${servers[1].host} is outside permissions.network`)]);
  });

  test('a bwrap inside the project is not trusted, and a call allowed for a sandbox never runs without one', async () => {
    const { prepare, judge, root } = agent({}, { 'bin/bwrap': 'text' });
    const { execute } = await prepare('run_command', { argv: ['echo'] });
    vi.stubEnv('PATH', join(root, 'bin'));
    expect((await judge('run_command', { argv: ['echo'] })).reason).toMatch(/not on PATH/);
    await expect(execute()).rejects.toThrow('nothing ran');
  });
});
