import { existsSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { command, commandPath } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { atTerminal, hasTerminal } from '../support/terminal.ts';
import { faultyServer, listing, PAY, project, READ } from './support.ts';

const proxy = (cwd: string, ...args: string[]) => command('agentrt-proxy', args, { cwd, env: { TOKEN: 'secret' } });
const serversIn = (file: string) => parse(readFileSync(file, 'utf8')).servers;

test('init pins each tool, proposes effects from hints, and prints an entry with absolute paths', async () => {
  const bank = faultyServer([
    READ,
    listing('pay', { description: 'one\n      evil: { effect: read_only }\u2028\x1b[2J' }),
    listing('torn', { annotations: { readOnlyHint: true, destructiveHint: true } }),
    listing('123', { annotations: { openWorldHint: false } }),
    listing('bad', { inputSchema: 'any' }),
  ]);
  const cwd = scratch();
  const args = ['init', '--out', 'etc/p.yaml', '--name', 'bank', '--env', 'TOKEN', '--', 'node', ...bank.target.args];
  const { stdout, stderr } = await proxy(cwd, ...args);
  const file = join(cwd, 'etc/p.yaml');
  expect(JSON.parse(stdout).mcpServers.agentrt).toEqual({
    command: process.execPath,
    args: [commandPath('agentrt-proxy'), '--config', file, '--db', join(cwd, 'etc/.agentrt/runs.db')],
    env: { TOKEN: '${TOKEN}' },
  });
  expect(stderr).toContain('bad is left out: its schema is broken');
  expect(serversIn(file).bank).toMatchObject({ cwd: '..', env: { TOKEN: '${TOKEN}' } });
  expect(serversIn(file).bank.tools).toEqual({
    read: bank.tools.read,
    pay: bank.tools.pay,
    torn: { ...bank.tools.torn, effect: 'destructive' },
    123: { ...bank.tools[123], effect: 'local_mutation' },
  });
  expect(readFileSync(file, 'utf8')).not.toContain('\x1b');
  expect(parse(readFileSync(file, 'utf8')).salt).toMatch(/^[0-9a-f]{32}$/);
  expect(statSync(file).mode & 0o077).toBe(0);
  expect(await proxy(cwd, ...args)).toMatchObject({ code: 1, stderr: expect.stringContaining('exists already') });
});

test('init --from keeps clashing names apart, and goes on past servers that it cannot use', async () => {
  const [one, two, late] = [faultyServer(), faultyServer(), faultyServer([listing('ship')])];
  late.write('down');
  const mcpServers = {
    one: one.target,
    'two b': two.target,
    late: late.target,
    old: { type: 'sse', url: 'http://127.0.0.1:1' },
  };
  writeFileSync(join(one.folder, '.mcp.json'), `\ufeff${JSON.stringify({ mcpServers }, null, '\t')}`);
  const { code, stderr } = await proxy(one.folder, 'init', '--from', '.mcp.json', '--out', 'p.yaml');
  expect(code).toBe(0);
  for (const text of [
    'old is left out',
    'late is not available',
    'cannot start',
    'p.yaml is in a folder that one is given',
  ]) {
    expect(stderr).toContain(text);
  }
  expect(serversIn(join(one.folder, 'p.yaml'))).toMatchObject({
    one: {},
    'two-b': { prefix: 'two-b_' },
    late: { tools: {} },
  });
  expect((await proxy(one.folder, 'pin', '--config', 'p.yaml')).code).toBe(1);
});

test('pin shows what changed, and accepts only what was shown', async () => {
  const bank = faultyServer();
  const cwd = scratch();
  const file = join(cwd, 'p.yaml');
  await proxy(cwd, 'init', '--out', file, '--name', 'bank', 'node', ...bank.target.args);
  writeFileSync(file, `${readFileSync(file, 'utf8').replace('tools:', 'Tools:')}    auto: [pay] # mine\n`);
  const pin = (...args: string[]) => proxy(cwd, 'pin', '--config', file, ...args);
  expect(await pin()).toMatchObject({ code: 0, stdout: 'every tool matches its pin\n' });

  const changed = [
    listing('read'),
    { ...PAY, description: 'new\u202e', annotations: { readOnlyHint: true } },
    listing('ship'),
  ];
  bank.write('tools.json', changed);
  const before = readFileSync(file, 'utf8');
  const shown = await pin();
  expect(shown.code).toBe(1);
  expect(shown.stdout).toContain('CHANGED  bank/read  effect: read_only becomes remote_mutation');
  expect(shown.stdout).toMatch(
    /CHANGED {2}bank\/pay {2}effect: remote_mutation\n.*- {2}"description": "pay".*\+ {2}"description": "new\\u202e".*NEW {2}bank\/ship/s,
  );
  const hash = /--accept (\w+)/.exec(shown.stderr)![1]!;
  bank.write('tools.json', [...changed, listing('sneak')]);
  expect((await pin('--accept', hash)).stderr).toContain('not the tools that were shown');
  expect(readFileSync(file, 'utf8')).toBe(before);

  expect((await pin('--accept', hash, 'read', 'bank/pay', 'ship')).code).toBe(0);
  const { tools } = faultyServer(changed);
  expect(serversIn(file).bank.Tools).toEqual({ ...tools, read: { ...tools.read, effect: 'remote_mutation' } });
  expect(readFileSync(file, 'utf8')).toContain('# mine');
});

test('a misspelt sensitive argument blocks its tool, and one in an auto rule is pointed out', async () => {
  const inputSchema = { type: 'object', properties: { card: {} } };
  const bank = faultyServer([listing('pay', { inputSchema }), listing('save', { inputSchema })]);
  const entry = bank.entry({ auto: [{ tool: 'save', when: { cart: '*' } }] }, { pay: { sensitive: 'cards' } });
  const { config, connect } = await project({ bank: entry }, { salt: 's' });
  const host = await connect();
  expect(await host.names()).toEqual(['save', 'agentrt_resume']);
  const said =
    /pay is blocked: .* cards as sensitive.*mean card\?\n.*line \d+ .* save has no argument cart.*mean card\?/;
  await expect.poll(() => host.seen.stderr).toMatch(said);
  expect((await proxy(scratch(), 'pin', '--config', config)).stderr).toMatch(said);
});

test.for([
  [[], 2, '--config FILE'],
  [['init', '--out', 'p.yaml'], 2, 'give one of'],
  [['--config', 'p.yaml', '--hold', 'long'], 2, 'whole number'],
  [['init', '--out', 'p.yaml', '--url', 'localhost:3000'], 2, 'a whole URL'],
  [['init', '--out', 'p.yaml', '--', 'node', '-e', '0'], 1, 'its command ended before it answered'],
  [['--config', 'p.yaml'], 1, 'there is no such file'],
  [['init', '--out', 'p.yaml', '--', 'no such program'], 1, 'does not exist'],
] as const)('%j fails in one line, and leaves nothing behind', async ([args, code, text]) => {
  const cwd = scratch();
  const result = await proxy(cwd, ...args);
  expect(result).toMatchObject({ code, stdout: '', stderr: expect.stringMatching(/^error: .*\n$/) });
  expect(result.stderr).toContain(text);
  expect(existsSync(join(cwd, 'p.yaml')) || existsSync(join(cwd, '.agentrt'))).toBe(false);
});

test('the config is a source for the manifest, whose hash each run records', async () => {
  const bank = faultyServer();
  const auto = (to: string) => ({ auto: { tool: 'pay', when: { to } } });
  const { config, configure, connect, store } = await project({ bank: bank.entry(auto('friends/*')) });
  const baseline = join(scratch(), 'baseline.json');
  await command('agentrt', ['manifest', 'generate', '--proxy', config, '--out', baseline]);
  expect(bank.journal('started')).toEqual([]);
  await (await connect()).call('read');
  expect((await store.read.runs(1, 1))[0]!.manifestSha256).toBe(
    JSON.parse(readFileSync(baseline, 'utf8')).manifestSha256,
  );

  const verify = (entry: object) => {
    configure({ bank: entry });
    return command('agentrt', ['manifest', 'verify', '--proxy', config, '--baseline', baseline]);
  };
  expect((await verify(bank.entry(auto('friends/ann'), { read: { access: 'hidden' } }))).code).toBe(0);
  const { code, stdout, stderr } = await verify(bank.entry({ ...auto('**'), args: ['/'] }));
  const line =
    readFileSync(config, 'utf8')
      .split('\n')
      .findIndex((text) => text.includes('auto:')) + 1;
  expect(code).toBe(1);
  expect(stdout).toContain(`proxy.yaml:${line}: high tool.approval.relaxed`);
  expect(stdout).toContain('agent.delegation.widened');
  expect(stderr).toContain(`accept it with: agentrt manifest generate --proxy ${config} --out ${baseline}`);
});

test.skipIf(!hasTerminal)(
  'pin asks at a terminal, and without a copy of the old definition shows the whole new one',
  async () => {
    const bank = faultyServer();
    const { config } = await project({ bank: bank.entry() });
    const changed = { ...PAY, description: 'new' };
    bank.write('tools.json', [READ, changed]);
    const { child, output, done } = atTerminal('agentrt-proxy', ['pin', '--config', config]);
    await expect.poll(() => output.stdout).toMatch(/"name": "pay".*Accept these\?/s);
    child.stdin.write('y\n');
    expect((await done).code).toBe(0);
    expect(serversIn(config).bank.tools.pay).toEqual(faultyServer([changed]).tools.pay);
  },
);
