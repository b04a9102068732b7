import { truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createManifest, manifestOfAgents, parseManifest, renderManifest } from '../../src/api/manifest.ts';
import { defineTool } from '../../src/api/index.ts';
import { command, repository } from '../support/process.ts';
import { agentFile, team } from '../support/team.ts';

const BASELINE = 'agents/permissions.baseline.json';
const writer = (...globs: string[]) =>
  `---\ntools: [write_file]\npermissions:\n  write:\n${globs.map((glob) => `    - "${glob}"\n`).join('')}---\n`;

function project(agents = { a: writer('docs/**', 'notes/**') }, files = {}) {
  const made = team(agents, files);
  return { ...made, manifest: (...args: string[]) => command('agentrt', ['manifest', ...args], { cwd: made.root }) };
}

test('library and command give the same bytes from any folder, whatever the order and spelling, with no database', async () => {
  const { manifest, root, exists } = project();
  const other = project({ a: `\ufeff${writer('./notes/', 'docs/**').replaceAll('\n', '\r\n')}Other words.` });
  const { stdout } = await manifest('generate');
  expect((await manifest('generate', '-agents', join(other.root, 'agents'))).stdout).toBe(stdout);
  expect(renderManifest(manifestOfAgents(join(root, 'agents')))).toBe(stdout);
  expect(Object.keys(JSON.parse(stdout))).toEqual(['format', 'agentrtManifestVersion', 'manifestSha256', 'agents']);
  expect(exists('.agentrt')).toBe(false);
});

test('inspect converts both ways, and refuses a file that was edited', async () => {
  const { manifest, read, put } = project();
  await manifest('generate', '--out', 'build/m.yaml');
  expect(read('build/m.yaml')).toMatch(/^format: agentrt.permission-manifest\n/);
  const json = (await manifest('inspect', 'build/m.yaml')).stdout;
  expect(json).toBe((await manifest('generate')).stdout);
  expect(parseManifest(`\ufeff${json.replaceAll('\n', '\r\n')}`)).toEqual(JSON.parse(json));
  put({ 'edited.json': json.replace('docs/**', '**') });
  expect(await manifest('inspect', 'edited.json')).toMatchObject({
    code: 3,
    stdout: '',
    stderr: expect.stringContaining('manifestSha256 does not match'),
  });
});

test('verify passes narrowing, and points at the line that widens as text, JSON and SARIF', async () => {
  const { manifest, put } = project();
  await manifest('generate', '--out', BASELINE);
  put({ 'agents/a/AGENT.md': writer('docs/api/**') });
  expect(await manifest('verify')).toMatchObject({ code: 0 });

  put({ 'agents/a/AGENT.md': writer('docs/api/**', 'src/*.ts') });
  const [text, json, sarif] = await Promise.all(
    [[], ['--json'], ['--sarif']].map((flags) => manifest('verify', '--baseline', BASELINE, ...flags)),
  );
  expect([text.code, json.code, sarif.code]).toEqual([1, 1, 1]);
  const code = 'tool.filesystem.write.widened';
  expect(text.stdout).toBe(
    `agents/a/AGENT.md:6: high ${code}: a.write_file may now write "src/*.ts", such as src/x.ts\n`,
  );
  expect(text.stderr).toContain(`agentrt manifest generate --out ${BASELINE}`);
  expect(JSON.parse(json.stdout)).toMatchObject({ ok: false, findings: [{ code, witness: 'src/x.ts', line: 6 }] });
  expect(JSON.parse(sarif.stdout).runs[0].results).toMatchObject([
    {
      ruleId: code,
      level: 'error',
      locations: [{ physicalLocation: { artifactLocation: { uri: 'agents/a/AGENT.md' }, region: { startLine: 6 } } }],
    },
  ]);

  await manifest('generate', '--out', 'now.json');
  expect((await manifest('verify', '--current', 'now.json', '--baseline', BASELINE)).code).toBe(1);
  expect((await manifest('verify', '--current', BASELINE, '--baseline', BASELINE)).code).toBe(0);
});

test('an entrypoint exports agents or permissionManifest(), and its prints and timers do no harm', async () => {
  const head = `import { defineTool } from '${repository}/dist/index.js';
    import { createManifest } from '${repository}/dist/manifest.js';
    const tools = [defineTool({ name: 'pay', description: '', input: {}, effect: 'remote_mutation', execute() {} })];`;
  const { manifest } = project(
    {},
    {
      'list.mjs': `${head} export const agents = [{ name: 'billing', tools }]; console.log('hi'); setInterval(() => {}, 99);`,
      'named.mjs': `${head} export const billing = { tools };`,
      'made.mjs': `${head} export const permissionManifest = async () => createManifest([{ name: 'billing', tools }]);`,
    },
  );
  const results = await Promise.all(
    ['list', 'named', 'made'].map((name) => manifest('generate', '--entrypoint', `${name}.mjs`)),
  );
  expect(new Set(results.map(({ code, stdout }) => `${code}${stdout}`)).size).toBe(1);
  expect(JSON.parse(results[0].stdout).agents).toMatchObject([
    { name: 'billing', tools: [{ name: 'pay', risk: 'high' }] },
  ]);
});

const TOOLS = `import { defineTool } from '${repository}/dist/index.js';
  const tools = [defineTool({ name: 'pay', description: '', input: {}, effect: 'remote_mutation', execute() {} })];`;

test.each([
  ['export default { name: "a", tools }; export const b = { tools };', ['a', 'b']],
  ['export { tools }; export const b = { tools, model: null }; export default b;', ['b']],
  ['export { tools };', ['default']],
  ['export const agents = new Map([["a", { tools }]]);', ['a']],
])('no agent of an entrypoint is left out: %s', async (code, names) => {
  const { stdout } = await project({}, { 'e.mjs': TOOLS + code }).manifest('generate', '--entrypoint', 'e.mjs');
  expect(JSON.parse(stdout).agents.map(({ name }) => name)).toEqual(names);
});

test.each([
  ['export const a = { tools }, b = { tools: { pay: tools[0] } };', 'agent "b": tools must be a list'],
  ['export const agents = [{ name: "a", tools }, null];', 'something else among its agents'],
  ['export const a = { tools }; Promise.reject(new Error("db down"));', 'nothing caught: db down'],
  ['setTimeout(() => { throw new Error("late") }); await new Promise(() => {});', 'nothing caught: late'],
])('an entrypoint that is at fault exits 3 with one line: %s', async (code, message) => {
  const { manifest } = project({}, { 'e.mjs': TOOLS + code });
  const result = await manifest('generate', '--entrypoint', 'e.mjs');
  expect(result).toMatchObject({ code: 3, stdout: '', stderr: expect.stringMatching(/^error: .*\n$/) });
  expect(result.stderr).toContain(message);
});

test.each([
  [{ approvals: { pay: 'none' } }, 'did you mean approval?'],
  [{ limit: { maxSteps: 3 } }, 'did you mean limits?'],
  [{ limits: { maxSteps: Infinity } }, 'limits.maxSteps must be a finite number'],
  [{ approval: { pay: true } }, "'denied', 'required' or 'none'"],
  [{ auto: { tool: 'pay' } }, 'auto must be a list'],
  [{ auto: [{ tool: 'pey' }] }, 'auto names pey'],
])('a slip in a hand-written agent is named: %j', (slip, message) => {
  const tools = [defineTool({ name: 'pay', description: '', input: {}, effect: 'remote_mutation', execute() {} })];
  expect(() => createManifest([{ name: 'a', tools, ...slip }])).toThrow(message);
});

test('- is stdout for --out, and stdin for a manifest', async () => {
  const { manifest, root, exists } = project();
  const { stdout: input } = await manifest('generate', '--out', '-');
  expect(exists('-')).toBe(false);
  const verified = await command('agentrt', ['manifest', 'verify', '--baseline', '-'], { cwd: root, input });
  expect(verified).toMatchObject({ code: 0, stdout: expect.stringContaining('ok') });
});

test('generate warns of a key that it ignores and of a glob that names a folder', async () => {
  const { manifest } = project({ a: writer('docs').replace('tools', 'tool') }, { 'docs/a.md': '' });
  const { code, stderr } = await manifest('generate');
  expect(code).toBe(0);
  expect(stderr).toMatch(/^warning: .*line 2: the key "tool" is ignored.*\nwarning: .*line 5: "docs" is a folder.*\n$/);
});

test.each([
  ['\n', 'it is empty'],
  ['{\n<<<<<<< HEAD\n', 'merge conflict'],
])('a baseline of %j is refused with its cause', (text, cause) => {
  expect(() => parseManifest(text)).toThrow(cause);
});

test('an AGENT.md under a slightly other name is pointed out', async () => {
  const { manifest, ask } = project(undefined, { 'agents/b/AGENTS.md': '', 'agents/notes/README.md': '' });
  const warning = 'agents/b/AGENTS.md declares no agent; rename it to AGENT.md\n';
  expect((await manifest('generate')).stderr).toBe(`warning: ${warning}`);
  expect((await ask('doctor')).stdout).toContain(warning);
});

test('a manifest is not read past its limit', async () => {
  const { manifest, root } = project(undefined, { 'huge.json': '' });
  truncateSync(join(root, 'huge.json'), 2 ** 33);
  expect(await manifest('inspect', 'huge.json')).toMatchObject({ code: 3, stderr: expect.stringContaining('64 MiB') });
});

test("the JVM's largest number survives the way from JSON to YAML and back", () => {
  const agents = '[{ "name": "a", "budget": { "maxDurationMillis": 9223372036854775807 } }]';
  const foreign = parseManifest(`{ "format": "agents-kt.permission-manifest", "agents": ${agents} }`);
  expect(parseManifest(renderManifest(foreign, 'yaml'))).toEqual(foreign);
});

test('explain gives the verdict and its rule, and runs nothing', async () => {
  const { manifest, exists } = project({
    a: writer('docs/**').replace(/---\n$/, 'auto: [{ tool: write_file, when: { path: docs/x } }]\n---\n'),
  });
  const explain = async (tool: string, args: object) =>
    (await manifest('explain', 'a', tool, JSON.stringify(args))).stdout;
  expect(await explain('write_file', { path: 'docs/x', content: '' })).toBe(
    'verdict  allow\nrule     permissions.write "docs/**"; auto: write_file when path is "docs/x"\n',
  );
  expect(await explain('write_file', { path: 'docs/y', content: '' })).toMatch(/^verdict +require_approval/);
  expect(await explain('write_file', { path: 'y\x1b', content: '' })).toMatch(
    /^verdict +deny\nrule +y\\x1b is outside/,
  );
  expect(await explain('write_file', {})).toMatch(/deny\n.*required property 'path'/);
  expect(await explain('search', {})).toMatch(/deny\n.*not among/);
  expect(exists('docs')).toBe(false);
});

test.each([
  [2, ''],
  [2, 'verify'],
  [2, 'generate --format xml'],
  [2, 'generate --agents agents --entrypoint x'],
  [2, 'generate --agents other --agents agents'],
  [2, 'verify --baseline --json'],
  [2, 'explain a write_file {'],
  [3, 'generate --agents nowhere'],
  [3, 'generate --entrypoint none.mjs'],
  [3, 'generate --entrypoint exits.mjs'],
  [3, 'inspect empty.json'],
  [3, 'verify --baseline missing.json'],
])('exit %i with one line: %s', async (code, args) => {
  const { manifest } = project(undefined, { 'empty.json': '{}', 'none.mjs': '', 'exits.mjs': 'process.exit(0)' });
  expect(await manifest(...args.split(' ').filter(Boolean))).toMatchObject({
    code,
    stdout: '',
    stderr: expect.stringMatching(/^error: .*\n$/),
  });
});

test('braces in a SARIF message are doubled, since single ones mark placeholders', async () => {
  const { root, put } = team({ a: agentFile('permissions: { read: ["docs/**"] }') });
  const manifest = (...args: string[]) => command('agentrt', ['manifest', ...args], { cwd: root });
  await manifest('generate', '--out', BASELINE);
  put({ 'agents/a/AGENT.md': agentFile('permissions: { read: ["{src,lib}/**"] }') });
  const [{ message }] = JSON.parse((await manifest('verify', '--sarif')).stdout).runs[0].results;
  expect(message.text).toContain('{{src,lib}}');
});
