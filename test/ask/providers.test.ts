// `ask` against stand-ins for the providers.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { completion, startEndpoint } from '../support/endpoint.ts';
import { httpProxy } from '../support/http-proxy.ts';
import { PROVIDERS, startProvider, type Reply } from '../support/providers/index.ts';
import { agentFile, team } from '../support/team.ts';
import { webServer } from '../support/web.ts';

const EDITOR = `tools: [read_file, list_files, search, write_file, edit_file]
permissions: { read: ["*.md"], write: ["out/**"] }
price: { input: 1000, cachedInput: 100, cacheWrite: 1000, output: 10000 }`;
const FILES = { 'a.md': 'Apples are red.', 'b.md': 'Bananas are yellow.' };
const DONE = completion({ content: 'Done.' });

test.each(PROVIDERS)('%s: two reads at once, a change that waits across a kill, and an answer', async (kind) => {
  const { model, env, requests, refusals, given } = await startProvider(kind, [
    { error: { status: 429, headers: { 'retry-after': '0' } } },
    { text: 'Reading.', calls: ['a.md', 'b.md'].map((path) => ['read_file', { path }]) },
    { calls: [['write_file', { path: 'out/c.md', content: 'red, yellow\n' }]] },
    { text: 'Half of an answer', midway: 'drop' },
    { text: 'Both are fruit.' },
  ]);
  const { startAsk, approvalOf, agentrt, read, events } = team({ a: agentFile(EDITOR, model) }, FILES);
  const first = startAsk(['a', 'Compare them.'], { env });
  const decide = await approvalOf(first);
  first.child.kill('SIGKILL');
  await first.done;
  await decide('approve');

  const { code, stdout } = await startAsk(['wait', 'a', events()[0].id, '--json'], { env }).done;
  const { answer, run_id } = JSON.parse(stdout);
  expect([code, answer, read('out/c.md')]).toEqual([0, 'Both are fruit.', 'red, yellow\n']);
  expect([requests.length, refusals]).toEqual([5, []]);
  const last = JSON.stringify(requests.at(-1).body);
  for (const part of [...Object.values(FILES), given[0].signature, given[1].signature]) expect(last).toContain(part);
  const shown = (await agentrt('show', run_id, '-json')).stdout;
  expect(shown).toContain('"cached_input_tokens": 180');
  // Three replies reported 100 each. The one that broke off is estimated.
  expect(Number(/"input_tokens": (\d+)/.exec(shown)[1])).toBeGreaterThan(300);
});

test.each(PROVIDERS)(
  '%s: a call in a reply that was cut off does not run, nor is its text the answer',
  async (kind) => {
    const cut: Reply = {
      text: 'It is safe, unless',
      calls: [['write_file', { path: 'out/c.md', content: '' }]],
      stop: 'cut_off',
    };
    const { model, env } = await startProvider(kind, [cut, cut]);
    const { startAsk, exists } = team({ a: agentFile(`${EDITOR}\nauto: [{ tool: write_file }]`, model) });
    const { code, stdout, stderr } = await startAsk(['a', 'q'], { env }).done;
    expect([code, exists('out/c.md')]).toEqual([1, false]);
    expect(stdout + stderr).toContain('cut off');
    expect(stdout).not.toContain('unless');
  },
);

test('a connection that is dropped as soon as it is made is tried again', async () => {
  let connections = 0;
  const { server, url } = await webServer((request, response) =>
    request.resume().on('end', () => response.end(JSON.stringify(DONE.body))),
  );
  server.on('connection', (socket) => connections++ === 0 && socket.destroy());
  const { startAsk } = team({ a: agentFile('', 'openai:m') });
  const { stdout } = await startAsk(['a', 'q'], { env: { OPENAI_BASE_URL: url } }).done;
  expect([stdout.split('\n')[0], connections]).toEqual(['ANSWER: Done.', 2]);
});

test("a provider's package is loaded only when it is named, and the HTTP client only for a request", async () => {
  const hooks = `import { appendFileSync } from 'node:fs';
    export const resolve = (name, context, next) => (appendFileSync('loaded', name + '\\n'), next(name, context));`;
  const spy = `require('node:module').register('./hooks.mjs', 'file://' + __filename);
    process.on('exit', () => require('node:fs').appendFileSync('loaded', Object.keys(require.cache).join('\\n')));`;
  async function loadedBy(model?: string, env = {}) {
    const { startAsk, read } = team({ a: agentFile('', model) }, { ...FILES, 'spy.cjs': spy, 'hooks.mjs': hooks });
    const { code } = await startAsk(['a', 'apples'], { env: { ...env, NODE_OPTIONS: '--require ./spy.cjs' } }).done;
    expect(code).toBe(0);
    return [...new Set(read('loaded').match(/@ai-sdk\/(?!provider)\w+|\bundici\b|^ai$/gm))].sort().join(' ');
  }
  expect([await loadedBy('builtin'), await loadedBy()]).toEqual(['', '']);
  const expected = {
    chat: 'undici',
    anthropic: '@ai-sdk/anthropic undici',
    google: '@ai-sdk/google undici',
    responses: '@ai-sdk/openai undici',
  };
  for (const kind of PROVIDERS) {
    const { model, env } = await startProvider(kind, [{ text: 'Yes.' }]);
    expect(await loadedBy(model, env)).toBe(expected[kind]);
  }
});

test('an https endpoint is reached through a tunnel of HTTPS_PROXY', async () => {
  const { startAsk, root, read } = team({ a: agentFile('', 'openai:m') });
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test';
  execFileSync('openssl', [...request.split(' '), '-addext', 'subjectAltName=IP:127.0.0.1'], {
    cwd: root,
    stdio: 'ignore',
  });
  const server = createServer({ key: read('key'), cert: read('cert') }, (_, response) =>
    response.end(JSON.stringify(DONE.body)),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  const [host, proxy] = [`127.0.0.1:${server.address().port}`, await httpProxy()];
  const env = { OPENAI_BASE_URL: `https://${host}`, HTTPS_PROXY: proxy.url, NO_PROXY: '' };
  const trusted = await startAsk(['a', 'q'], { env: { ...env, NODE_EXTRA_CA_CERTS: join(root, 'cert') } }).done;
  expect([trusted.stdout.split('\n')[0], proxy.seen]).toEqual(['ANSWER: Done.', [`CONNECT ${host}`]]);
  const { stdout } = await startAsk(['doctor', '--probe'], { env }).done;
  expect(stdout).toMatch(/self-signed certificate.*check OPENAI_BASE_URL and HTTPS_PROXY/);
});

test('fetch_url goes through the proxy, and still follows no redirect to a host that is not allowed', async () => {
  const other = await webServer((_, response) => response.end('other'));
  const site = await webServer((_, response) => response.writeHead(302, { location: other.url }).end());
  const proxy = await httpProxy();
  const { model, env, requests } = await startProvider('chat', [
    { calls: [site, other].map(({ url }) => ['fetch_url', { url }]) },
    { text: 'No luck.' },
  ]);
  const reader = `tools: [fetch_url]\npermissions: { network: ["${site.host}"] }\nauto: [{ tool: fetch_url }]`;
  const { startAsk } = team({ a: agentFile(reader, model) });
  expect((await startAsk(['a', 'q'], { env: { ...env, HTTP_PROXY: proxy.url, NO_PROXY: '' } }).done).code).toBe(0);
  expect([proxy.seen.filter((line) => line.startsWith('GET')), other.requests]).toEqual([[`GET ${site.url}/`], []]);
  expect(JSON.stringify(requests[1].body)).toMatch(/the redirect was not followed.*denied/);
});

test.each(PROVIDERS)('doctor --probe calls %s once for all its agents, and runs nothing', async (kind) => {
  const { model, env, requests } = await startProvider(kind, [{ calls: [['echo', { word: 'ready' }]] }]);
  const { startAsk, exists } = team({ a: agentFile('', model), b: agentFile('', model), c: agentFile('', 'builtin') });
  const { code, stdout } = await startAsk(['doctor', '--probe'], { env }).done;
  expect(stdout.match(/\w(?=: .* replied with the tool call)/g)).toEqual(['a', 'b']);
  expect([code, requests.length, exists('.agentrt/runs.db')]).toEqual([0, 1, false]);
});

test.each([
  [completion({ content: '{"tool": "echo", "args": {"word": "ready"}}' }), 0, /replied with the tool call/],
  [completion({ content: 'I am \u001b[2Jready.' }), 2, /not with the call .*I am .*ready.*a model that can use tools/],
  [{ body: { choices: [{ message: {}, finish_reason: 'length' }] } }, 2, /its reply was cut off/],
  [{ status: 401, body: 'Who?' }, 2, /answered 401 \(Who\?\); check OPENAI_API_KEY/],
  [{ drop: true }, 2, /cannot reach .*check OPENAI_BASE_URL/],
])('doctor --probe says what it makes of %j', async (response, exitCode, words) => {
  const { url } = await startEndpoint([response]);
  const { startAsk } = team({ a: agentFile('', 'openai:m') });
  const { code, stdout } = await startAsk(['doctor', 'a', '--probe'], { env: { OPENAI_BASE_URL: url } }).done;
  expect([code, stdout]).toEqual([exitCode, expect.stringMatching(words)]);
  expect(stdout).not.toContain('\u001b');
});

test('doctor --probe gives up on a silent endpoint or program at --timeout, and names a wrong proxy setting', async () => {
  const env = { OPENAI_BASE_URL: (await webServer(() => {})).url };
  const agents = { a: agentFile('', 'openai:m'), b: agentFile('', 'cmd:node slow.js') };
  const { startAsk, ask } = team(agents, { 'slow.js': 'setInterval(() => {}, 1000);' });
  const { code, stdout } = await startAsk(['doctor', '--probe', '--timeout', '0.5'], { env }).done;
  expect([code, stdout.match(/no reply in time/g).length]).toEqual([2, 2]);
  const wrong = await startAsk(['doctor', 'a', '--probe'], { env: { ...env, HTTP_PROXY: 'ftp://127.0.0.1' } }).done;
  expect(wrong.stdout).toContain('HTTP_PROXY must be an http');
  expect((await ask('doctor', '--timeout', '1')).code).toBe(64);
});
