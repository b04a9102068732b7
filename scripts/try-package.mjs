// Installs the package outside the checkout and uses it as a newcomer would: try-package.mjs [tarball or git URL]
//
// With no argument it packs the checkout, and lends the checkout's compiled SQLite to save compiling it again.
import assert from 'node:assert/strict';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { npmEnv } from './npm-env.mjs';

const repository = join(import.meta.dirname, '..');
const { bin, exports, peerDependencies, dependencies, devDependencies } = JSON.parse(
  readFileSync(join(repository, 'package.json'), 'utf8'),
);
const project = mkdtempSync(join(tmpdir(), 'agentrt-package-'));
process.on('exit', () => rmSync(project, { recursive: true, force: true }));

const run = (program, args, options) =>
  execFileSync(program, args, { cwd: project, encoding: 'utf8', stdio: ['ignore', 'pipe', 2], ...options });
const installed = (name) => join(project, 'node_modules/.bin', name);

const PROGRAM = `
import { createGate, defaultPolicy, defineTool, openStore } from 'agentrt';
import { listPending } from 'agentrt/view';
import { z } from 'zod';

const pay = defineTool({
  name: 'pay',
  description: 'Send money',
  input: z.object({ cents: z.number() }),
  effect: 'remote_mutation',
  // @ts-expect-error The schema types the arguments.
  execute: (args) => args.cents.toFixed() + args.euros,
});
const store = await openStore('runs.db');
const outcome = await createGate({ store, tools: [pay], policy: defaultPolicy() }).call({ key: 'k', tool: 'pay', args: { cents: 5 } });
if (outcome.status === 'pending') console.log(outcome.approval.tool, (await listPending(store)).total);
await store.close();
`;

function install(given) {
  const tools = ['typescript', 'zod', '@types/node'].map(
    (name) => `${name}@${dependencies[name] ?? devDependencies[name]}`,
  );
  writeFileSync(join(project, 'package.json'), '{ "type": "module", "private": true }');
  if (given) return run('npm', ['install', '--loglevel=error', given, ...tools], { env: npmEnv() });
  const tarball = run('npm', ['pack', '--silent', '--ignore-scripts', '--pack-destination', project], {
    cwd: repository,
  })
    .trim()
    .split('\n')
    .at(-1);
  run('npm', ['install', '--loglevel=error', '--ignore-scripts', '--prefer-offline', `./${tarball}`, ...tools]);
  const compiled = 'node_modules/better-sqlite3/build/Release/better_sqlite3.node';
  if (existsSync(join(repository, compiled))) cpSync(join(repository, compiled), join(project, compiled));
}

async function mainJob() {
  writeFileSync(join(project, 'handbook.md'), '# Releases\n\nWe release on Tuesdays, after the tests pass.\n');
  const definition =
    '---\nmodel: builtin\ntools: [search, read_file, write_file]\npermissions: { read: [handbook.md], write: ["notes/**"] }\n---\n';
  mkdirSync(join(project, 'agents/clerk'), { recursive: true });
  writeFileSync(join(project, 'agents/clerk/AGENT.md'), definition);
  const agentrt = (...args) => run(installed('agentrt'), ['-db', '.agentrt/runs.db', ...args]);
  const ask = spawn(installed('ask'), ['clerk', 'When do we release?'], {
    cwd: project,
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  createInterface({ input: ask.stderr }).on('line', (line) => {
    const [, runId] = /^decide with: .* approve (\w+)/.exec(line) ?? [];
    if (runId) agentrt('approve', runId, '-yes');
  });
  const [answer, [code]] = await Promise.all([text(ask.stdout), once(ask, 'close')]);
  assert.equal(code, 0);
  assert.match(answer, /Tuesdays/);
  assert.equal(readdirSync(join(project, 'notes')).length, 1);
  assert.match(agentrt('verify', '-state'), /intact/);
}

/** The page is served from the installed package, and its server answers. */
async function webInbox() {
  const args = ['-db', '.agentrt/runs.db', '-json', 'web', '-listen', '0'];
  const web = spawn(installed('agentrt'), args, { cwd: project, stdio: ['ignore', 'pipe', 2] });
  try {
    const [line] = await Promise.race([once(createInterface({ input: web.stdout }), 'line'), once(web, 'close')]);
    const { origin } = JSON.parse(line);
    const read = async (path) => (await fetch(origin + path)).text();
    const files = [...(await read('/')).matchAll(/(?:src|href)="(.+?)"/g)].map(([, path]) => path);
    for (const path of files) assert.equal((await fetch(origin + path)).status, 200, path);
    assert.match(await read('/page.js'), /Nothing waits for you/);
    assert.equal(JSON.parse(await read('/api/session')).session, null);
  } finally {
    web.kill();
  }
}

const [given] = process.argv.slice(2);
// npm runs in the scratch project, where a relative path would lead nowhere.
install(given && existsSync(given) ? resolve(given) : given);
for (const name of Object.keys(bin)) assert.match(run(installed(name), ['--version']), /\d+\.\d+\.\d+/);
for (const name of Object.keys(peerDependencies))
  assert.ok(!existsSync(join(project, 'node_modules', name)), `${name} is optional`);

const pythonModules = (root) => readdirSync(join(root, 'python/src/agentrt')).filter((name) => name !== '__pycache__');
assert.deepEqual(pythonModules(join(project, 'node_modules/agentrt')), pythonModules(repository));
assert.ok(existsSync(join(project, 'node_modules/agentrt/python/pyproject.toml')), 'pip can install the client');

const FRAMEWORKS = /ai-sdk|openai-agents|langgraph|\.json|\*/;
const subpaths = Object.keys(exports).filter((path) => !FRAMEWORKS.test(path));
writeFileSync(
  join(project, 'program.ts'),
  subpaths.map((path) => `import 'agentrt${path.slice(1)}';`).join('\n') + PROGRAM,
);
execFileSync(
  installed('tsc'),
  ['program.ts', '--strict', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'],
  { cwd: project, stdio: 'inherit' },
);
assert.equal(run(process.execPath, ['program.js']), 'pay 1\n');
await mainJob();
await webInbox();
console.log(`The installed package works on Node ${process.versions.node}.`);
