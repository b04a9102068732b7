// The programs read as one family: one layout for help, and one wording for each kind of mistake.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import manifest from '../package.json' with { type: 'json' };
import { COMMANDS as AGENTRT } from '../src/cli/agentrt/dispatch.ts';
import { COMMANDS as ASK } from '../src/cli/ask/invocation.ts';
import { command } from './support/process.ts';
import { scratch } from './support/scratch.ts';

function typed(line: string, cwd = scratch()) {
  const [name, ...args] = line.split(' ');
  return command(name, args, { cwd });
}

const flagsIn = (help: string) => [...help.matchAll(/(?<![\w-])--?([a-z][a-z-]*)/g)].map(([, name]) => name);

test.each([...Object.keys(manifest.bin), 'agentrt manifest'])('%s lays out its help like the others', async (name) => {
  const [help, byWord] = await Promise.all([typed(`${name} --help`), typed(`${name} help`)]);
  expect(help).toMatchObject({ code: 0, stderr: '' });
  expect(byWord).toEqual(help);
  const [about, usage, ...rest] = help.stdout.split('\n\n');
  expect(about).toMatch(new RegExp(`^${name} [^]*\\.$`));
  expect(usage).toMatch(new RegExp(`^Usage:\n  ${name}`));
  expect(rest).toContainEqual(expect.stringMatching(/^Flags:\n {2}-/));
  expect(rest.at(-1)).toMatch(/^Exit codes: [^]*\.\n$/);
  expect(help.stdout.split('\n').filter((line) => line.length > 100 || /<\w+>| $/.test(line))).toEqual([]);
});

const agentrtFlags = await Promise.all(
  [...AGENTRT].map(async ([name, load]) => [name, Object.keys((await load()).flags)]),
);

test.each([
  ...agentrtFlags.map(([name, flags]) => [`agentrt ${name}`, ['db', 'json', ...flags]]),
  ...Object.entries(ASK).map(([name, { flags }]) => [`ask ${name}`, `transport ${flags}`.trim().split(' ')]),
])('%s --help shows that command alone, with exactly its flags', async (line: string, flags: string[]) => {
  const { code, stdout } = await typed(`${line} --help`);
  const [, usage, listed] = stdout.split('\n\n');
  expect([code, ...new Set(usage.match(/(?<=^ {2})\S+ \S+/gm))]).toEqual([0, line]);
  const forms = `${usage}\n${listed}`.match(/^ {2}\S+( \S+)*/gm).join('\n');
  expect(new Set(flagsIn(forms))).toEqual(new Set(flags));
});

test('agentrt help COMMAND is the same as COMMAND --help', async () => {
  expect(await typed('agentrt help reject')).toEqual(await typed('agentrt reject --help'));
});

test.each([
  ['agentrt', 'name a command'],
  ['agentrt manifest', 'name a command: generate, inspect, verify or explain'],
  ['agentrt-gate client', 'name a command: add or remove'],
  ['agentrt-hook install', 'name a coding CLI: claude, codex or gemini'],
  ['agent-librarian', 'name an action: catalog, validate or report'],
  ['agent-librarian-wrapper', 'name a command: propose or run'],

  ['agentrt aprove', 'unknown command "aprove" (did you mean approve?)'],
  ['agentrt approvers remov', 'unknown command "remov" (did you mean remove?)'],
  ['agentrt manifest verfy', 'unknown command "verfy" (did you mean verify?)'],
  ['agentrt-gate inti', 'unknown command "inti" (did you mean init?)'],
  ['agentrt-gate start', 'unknown command "start" (use init or client)'],
  ['agentrt-hook instal claude', 'unknown command "instal" (did you mean install?)'],
  ['agentrt-hook install clade', 'unknown coding CLI "clade" (did you mean claude?)'],
  ['agentrt-proxy logn', 'unknown command "logn" (did you mean login?)'],
  ['agent-librarian-wrapper propos', 'unknown command "propos" (did you mean propose?)'],

  ['agentrt -json manifest', 'manifest comes first, before any flag'],
  ['agentrt-gate --config a init', 'init comes first, before any flag'],
  ['agentrt-hook --agent a install claude', 'install comes first, before any flag'],
  ['agentrt-proxy --config a pin', 'pin comes first, before any flag'],

  ['agentrt runs x', 'unexpected argument "x"'],
  ['agentrt-gate client add a x', 'unexpected argument "x"'],
  ['ask who x', 'unexpected argument "x"'],
  ['ask wait a', 'an argument is missing: ask wait AGENT ID'],
  ['agentrt-gate client add', 'name the client to add'],
  ['agentrt-hook run --help', 'run is only for the commands that the hook writes'],

  ['agentrt inbox', 'name the database with -db or AGENTRT_DB; this project has none until an agent has run in it'],
  ['agentrt-proxy', 'name the config with --config FILE, or make one with "agentrt-proxy init"'],
])('%s: %s', async (line, message) => {
  const program = /^(agentrt manifest|\S+)/.exec(line)[0];
  expect(await typed(line)).toMatchObject({
    code: program === 'ask' ? 64 : 2,
    stdout: '',
    stderr: `error: ${message}; see ${program} --help\n`,
  });
});

test.each(['agentrt-gate', 'agentrt-gate client add shop'])('%s says how to make a missing config', async (line) => {
  expect(await typed(line)).toMatchObject({ code: 1, stderr: expect.stringContaining('"agentrt-gate init"') });
});

test("agentrt names the project's database from a folder below its root too", async () => {
  const root = scratch({ 'agents/a/AGENT.md': '', '.agentrt/runs.db': '' });
  mkdirSync(join(root, 'src'));
  expect((await typed('agentrt runs', join(root, 'src'))).stderr).toContain('has one: -db ../.agentrt/runs.db;');
});
