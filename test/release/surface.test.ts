// What programs and scripts may rely on. surface.json may gain entries, on purpose, and never loses one.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { COMMANDS as AGENTRT } from '../../src/cli/agentrt/dispatch.ts';
import { COMMANDS as ASK } from '../../src/cli/ask/invocation.ts';
import { createApp } from '../../src/service/app.ts';
import { parseGateConfig } from '../../src/service/config.ts';
import { REQUESTS } from '../../src/service/requests.ts';
import { STATUSES } from '../../src/service/statuses.ts';
import { command, repository } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { raisedCodes } from './raised-codes.ts';
import surface from './surface.json' with { type: 'json' };

const read = (path: string) => readFileSync(join(repository, path), 'utf8');

test('each subpath exports exactly the pinned names, types included', () => {
  const subpaths = Object.entries(JSON.parse(read('package.json')).exports).filter(([, file]) => file.endsWith('.js'));
  const namesIn = (file: string) =>
    /^export \{(.*)\};$/m
      .exec(read(file.replace(/js$/, 'd.ts')))[1]
      .split(',')
      .map((name) => name.trim().split(' ').at(-1));
  expect(Object.fromEntries(subpaths.map(([subpath, file]) => [subpath, namesIn(file).sort().join(' ')]))).toEqual(
    surface.exports,
  );
});

test.each(Object.entries(surface.flags))('%s keeps its commands and flags', async (line, flags) => {
  const [name, ...words] = line.split(' ');
  const { code, stdout } = await command(name, [...words, '--help']);
  expect(code).toBe(0);
  expect(stdout.match(/--?[a-z][a-z-]+/g)).toEqual(expect.arrayContaining(flags.split(' ')));
  for (const typed of surface.commands[line] ?? []) expect(stdout).toMatch(new RegExp(`^  ${line} ${typed}\\s`, 'm'));
});

test('every program is pinned, and each command of agentrt and ask keeps its own flags', async () => {
  expect(Object.keys(surface.flags)).toEqual(expect.arrayContaining(Object.keys(JSON.parse(read('package.json')).bin)));
  for (const [line, flags] of Object.entries(surface.commandFlags)) {
    const [program, name] = line.split(' ');
    const taken = program === 'ask' ? ASK[name].flags.split(' ') : Object.keys((await AGENTRT.get(name)()).flags);
    expect(taken, line).toEqual(expect.arrayContaining(flags.split(' ')));
  }
});

test('the gate has exactly the pinned routes, members of requests, and statuses of errors', () => {
  const { routes } = createApp({ config: parseGateConfig('version: 1', 'gate.yaml') });
  expect({
    routes: routes.map(({ method, path }) => `${method} ${path}`).sort(),
    requests: Object.fromEntries(
      Object.entries(REQUESTS).map(([route, { shape }]) => [route, Object.keys(shape).sort().join(' ')]),
    ),
    statuses: Object.fromEntries(STATUSES),
  }).toEqual(surface.gate);
});

test("the Python package has exactly the pinned names, and npm's version", () => {
  const source = (file: string) => read(`python/src/agentrt/${file}`);
  const listed = (names: string[]) => [...new Set(names)].sort().join(' ');
  const modules = readdirSync(join(repository, 'python/src/agentrt')).filter((file) =>
    /^(__init__|[a-z]\w*)\.py$/.test(file),
  );
  expect({
    exports: Object.fromEntries(
      modules.map((file) => [file, listed(/^__all__ = \[(.*?)\]/ms.exec(source(file))[1].match(/\w+/g))]),
    ),
    gateMethods: listed(source('_gate.py').match(/(?<=^ {4}(async )?def )[a-z]\w*/gm)),
  }).toEqual(surface.python);
  expect(read('python/pyproject.toml')).toContain(`\nversion = "${JSON.parse(read('package.json')).version}"\n`);
});

/** Pinned by a release in which they never reached a caller. Nothing need raise them, and their names stay taken. */
const NEVER_PUBLIC = ['would_run'];

test('the codes that an AgentrtError is built with are exactly the pinned ones', { timeout: 120_000 }, () => {
  const files = readdirSync(join(repository, 'src'), { recursive: true }).filter((file) =>
    /(?<!\.test)\.ts$/.test(file),
  );
  const raised = raisedCodes(new Map(files.map((file) => [join(repository, 'src', file), read(`src/${file}`)])));
  const isPublic = (code: string) => !NEVER_PUBLIC.includes(code);
  expect(raised.filter(isPublic)).toEqual(surface.errors.filter(isPublic).sort());
});

test('a code counts only where it reaches the constructor', () => {
  const source = `
    class AgentrtError { constructor(code: string) {} }
    class Denial extends AgentrtError { constructor() { super('by_subclass'); } }
    interface Breach { reason: string }
    const TABLE = { a: 'by_table' };
    const breach: Breach = { reason: 'by_member' };
    const other = { reason: 'of_another_type' };
    const fail = (code = 'by_default') => new AgentrtError(code);
    fail(other.reason === 'compared' ? 'by_branch' : TABLE[key]);
    fail(breach.reason);
    console.log('printed');`;
  const codes = ['by_branch', 'by_default', 'by_member', 'by_subclass', 'by_table'];
  expect(raisedCodes(new Map([['/a.ts', source]]))).toEqual(codes);
});

test.each([
  ['ask clerk Tuesdays', 0],
  ['ask clerk zebras', 1],
  ['ask nobody hello', 2],
  ['ask --model cmd:node_slow.js --timeout 0.2 clerk hello', 3],
  ['ask --nonsense', 64],
  ['agent-runner --nonsense', 2],
  ['agentrt -db missing.db runs', 1],
  ['agentrt runs', 2],
  ['agentrt manifest verify', 2],
  ['agentrt manifest inspect missing.json', 3],
  ['agentrt-proxy --config missing.yaml', 1],
  ['agentrt-proxy --nonsense', 2],
  ['agent-librarian validate agents', 1],
  ['agent-librarian catalog', 2],
  ['agent-librarian-wrapper run report agents --approve-exact wrong', 2],
])('%s exits %i', async (line, code) => {
  const cwd = scratch({
    'agents/clerk/AGENT.md': '---\nmodel: builtin\npermissions: { read: [handbook.md] }\n---\n',
    'handbook.md': 'We release on Tuesdays.\n',
    'slow.js': 'setInterval(() => {}, 1000);',
  });
  const [name, ...args] = line.split(' ').map((word) => word.replace('_', ' '));
  expect((await command(name, args, { cwd })).code).toBe(code);
});
