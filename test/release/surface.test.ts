// What programs and scripts may rely on. surface.json may gain entries, on purpose, and never loses one.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { command, repository } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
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

test.each(Object.entries(surface.flags))('%s keeps its flags', async (line, flags) => {
  const [name, ...words] = line.split(' ');
  const { code, stdout } = await command(name, [...words, '--help']);
  expect(code).toBe(0);
  expect(stdout.match(/--?[a-z][a-z-]+/g)).toEqual(expect.arrayContaining(flags.split(' ')));
});

test('no error code is renamed', () => {
  const built = readdirSync(join(repository, 'dist'), { recursive: true }).filter((file) => /\.c?js$/.test(file));
  const text = built.map((file) => read(`dist/${file}`)).join('');
  expect(surface.errors.filter((code) => !text.includes(`"${code}"`))).toEqual([]);
});

// A code that reaches the constructor through a variable is not seen here, and is pinned by whoever adds it.
test('every error code that is raised by name is pinned', () => {
  const raised = readdirSync(join(repository, 'src'), { recursive: true })
    .filter((file) => /(?<!\.test)\.ts$/.test(file))
    .flatMap((file) => [...read(`src/${file}`).matchAll(/(?:new AgentrtError|super)\(\s*'(\w+)'/g)])
    .map(([, code]) => code);
  expect(raised).toContain('key_conflict');
  expect(raised.filter((code) => !surface.errors.includes(code))).toEqual([]);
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
