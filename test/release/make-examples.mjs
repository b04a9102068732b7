// Uses the product in the current folder, and leaves what it stored: make-examples.mjs POSTGRES_URL.
// store-examples.mjs starts it. Every key and token is made here, for servers that end with this script.
import { execFileSync, spawn } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { appendFileSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { DemoInMemoryAuthProvider } from '@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { parse, stringify } from 'yaml';
import { approveShown, openStore, statementFor } from '../../dist/index.js';
import { pendingApproval } from '../../dist/view.js';
import { softPasskey, softSshKey } from '../support/signers.mjs';
import { ARGS, consumer } from './consumer.mjs';
import { linkTeam, REFUNDS } from './users.mjs';

const wordsOf = (line, more) => {
  const [name, ...args] = line.split(' ');
  return [join(import.meta.dirname, `../../dist/bin/${name}.cjs`), ...args, ...more];
};
const run = (line, ...more) => execFileSync(process.execPath, wordsOf(line, more), { encoding: 'utf8', stdio: 'pipe' });

/** Starts a command, and waits until it prints something that matches. */
async function start(awaited, line, ...more) {
  const child = spawn(process.execPath, wordsOf(line, more));
  const closed = once(child, 'close');
  let output = '';
  for (const stream of [child.stdout, child.stderr]) stream.on('data', (text) => (output += text));
  while (!awaited.test(output)) {
    if (child.exitCode !== null) throw new Error(`${line}: ${output}`);
    await sleep(20);
  }
  return { found: awaited.exec(output)[1], closed, stop: () => (child.kill(), closed) };
}

function write(files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text);
  }
}

function editYaml(file, edit) {
  const value = parse(readFileSync(file, 'utf8'));
  edit(value);
  writeFileSync(file, stringify(value, { lineWidth: 0 }));
}

const removeAll = (paths) => paths.split(' ').forEach((path) => rmSync(path, { recursive: true, force: true }));

async function post(url, body, headers) {
  const response = await fetch(url, { method: 'POST', body: JSON.stringify(body), headers });
  if (!response.ok) throw new Error(`${url}: ${await response.text()}`);
  return { ...(await response.json()), cookie: response.headers.get('set-cookie')?.split(';')[0] };
}

/** A program's runs that wait, are approved, are done and were interrupted. */
async function fillRuns(store) {
  const { driver, gate } = consumer(store);
  const approve = async (runId) => {
    const { id, hash } = await pendingApproval(store, runId);
    await approveShown(store, { runId, approvalId: id, hash, by: 'operator' });
  };
  const start = (key) => driver.start(key, { key });
  await start('pending');
  for (const key of ['approved', 'completed']) await approve((await start(key)).id);
  await start('completed');
  for (const [key, context] of [['done'], ['interrupted', 'line drops']]) {
    const call = { key, tool: 'pay', args: ARGS, context };
    await approve((await gate.call(call)).runId);
    await gate.call(call);
  }
}

const passkey = softPasskey();

/** Ann has a key from ssh-keygen, Bob one that a test can make again, and Cy a passkey. */
function makeGate() {
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-C', 'ann', '-f', '/tmp/ann']);
  const approvers = (line, ...more) => run(`agentrt approvers -approvers approvers.yaml ${line}`, ...more);
  const { origin, id, public_key: key } = passkey.entry;
  approvers('add ann --role lead --ssh /tmp/ann.pub');
  approvers('add bob --role lead,finance --slack U024BE7LH --ssh', softSshKey('bob').line);
  approvers(`add cy --role lead --passkey ${origin},${id},${key}`);
  approvers('slack --ssh', softSshKey('slack').line);

  run('agentrt-gate init');
  appendFileSync(
    'gate.yaml',
    `review:
  - {tool: refund, when: {usd: {above: 500}}, quorum: {count: 2, role: lead}, grantable: false}
approvers: approvers.yaml
limits: {maxPending: 20}
`,
  );
  const tokens = { bot: run('agentrt-gate client add bot').trim() };
  tokens.paused = run('agentrt-gate client add paused --tool refund').trim();
  run('agentrt manifest generate --gate gate.yaml --out gate-manifest.json');
  return tokens;
}

/** Sends each of REFUNDS to the gate, and leaves it in the state that its key names. Gives the permit that is out. */
async function fillGate(db, store, tokens) {
  const gate = await start(/listens on (\S+)/, `agentrt-gate --listen 0 --db ${db}`);
  const send = (route, body, client = 'bot') =>
    post(`${gate.found}/v1/${route}`, body, { authorization: `Bearer ${tokens[client]}` });
  const begin = (key, client) => send('begin', { key, tool: 'refund', args: REFUNDS[key] }, client);
  const finish = async (key) => send('report', { token: (await begin(key)).permit.token, status: 'done', result: key });
  async function signAsAnn(key, line) {
    const { run_id: runId } = await begin(key);
    run(`agentrt -db ${db} ${line} ${runId} -yes -by ann -key /tmp/ann -approvers approvers.yaml`);
    return runId;
  }
  async function signAsCy(runId) {
    const { id, hash } = await pendingApproval(store, runId);
    const decision = { runId, approvalId: id, hash, by: 'cy', approvers: 'approvers.yaml' };
    const statement = await statementFor(store, { ...decision, answer: 'approve' });
    const challenge = createHash('sha256').update(`agentrt-decision\n${statement}`).digest('base64url');
    await approveShown(store, { ...decision, signature: passkey.assert(challenge) });
  }

  await signAsCy(await signAsAnn('spent', 'approve'));
  await finish('spent');
  await signAsCy(await signAsAnn('signed', 'approve'));
  await signAsAnn('half-signed', 'approve');
  await signAsAnn('amended', 'approve -set usd=300');
  await signAsAnn('granting', 'grant -for 1d -uses 2 -when usd:\t{max:\t100}');
  await finish('granting');
  await finish('granted');
  const { permit } = await send('begin', {
    key: 'permitted',
    tool: 'refund',
    args: REFUNDS.permitted,
    ttl_ms: 3_600_000,
  });
  run(`agentrt -db ${db} pause -owner gate:paused -note audit -by operator -yes`);
  await begin('paused', 'paused');
  await gate.stop();
  return permit.token;
}

/** Signs a browser in, and has the waiting calls announced. */
async function visitInbox(db) {
  const ntfy = createServer((request, response) => request.resume().on('end', () => response.end('{"id":"n1"}')));
  await once(ntfy.listen(0, '127.0.0.1'), 'listening');
  const announced = once(ntfy, 'request');
  const topic = `http://127.0.0.1:${ntfy.address().port}/example`;
  const web = await start(/(http:\/\/localhost\S+)\n/, `agentrt -db ${db} web -listen 0 -notify ${topic}`);
  const { origin, hash } = new URL(web.found);
  const headers = { origin, 'content-type': 'application/json' };
  const { cookie, token } = await post(`${origin}/api/session/link`, { secret: /[\w-]+$/.exec(hash)[0] }, headers);
  await announced;
  await web.stop();
  ntfy.close().closeAllConnections();
  return { cookie: cookie.split('=')[1], token };
}

async function makeDatabases() {
  const tokens = makeGate();
  for (const [kind, db] of Object.entries({ sqlite: 'runs.db', postgres: process.argv[2] })) {
    const store = await openStore(db);
    await fillRuns(store);
    tokens[kind] = { permit: await fillGate(db, store, tokens), session: await visitInbox(db) };
    await store.close();
  }
  write({ 'made-up-tokens.json': `${JSON.stringify(tokens, null, 2)}\n` });
  write({ 'log.jsonl': run('agentrt -db runs.db export -cursor log.cursor') });
}

function makeClerk() {
  write({
    'agents/clerk/AGENT.md':
      '---\ndescription: Answers questions from the handbook\nmodel: builtin\npermissions:\n  read: [handbook.md]\nmemoryThreshold: 20\n---\nYou are the clerk.\n',
    'handbook.md':
      '# Handbook\n\n## Releases\n\nWe release on Tuesdays.\n\n## Reviews\n\nEvery change gets one review.\n',
  });
  const questions = ['When do we release?', 'Does a change get a review?', 'Do we release on Tuesdays?'];
  for (const question of [...questions, 'Who reviews a change?']) run('ask clerk', question);
  run('ask --async clerk', 'When is a release?');
  run('agentrt manifest generate --out agents/permissions.baseline.json');
  run('agentrt manifest generate --format yaml --out manifest.yaml');
  run('agent-librarian catalog agents --out catalog --include AGENT.md');
  symlinkSync(fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-filesystem/dist/index.js')), 'server.js');
  run('agentrt-proxy init --out proxy.yaml --name files -- node server.js catalog');
  run('agentrt manifest generate --proxy proxy.yaml --out proxy-manifest.json');
  // The copy of the pins holds that server's own text. The team has one for a server of ours.
  removeAll('.agentrt proxy.pins.json');
}

/** A proxy config for a server that needs a login, and that login. */
async function makeLogin() {
  const app = createMcpExpressApp();
  const listener = app.listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const url = new URL(`http://127.0.0.1:${listener.address().port}/mcp`);
  app.use(
    mcpAuthRouter({ provider: new DemoInMemoryAuthProvider(), issuerUrl: new URL(url.origin), resourceServerUrl: url }),
  );
  app.all('/mcp', (_, response) => response.status(401).set('www-authenticate', 'Bearer').end());
  write({ 'login.yaml': stringify({ version: 1, servers: { bank: { url: url.href, oauth: { scopes: ['pay'] } } } }) });
  const login = await start(/(http\S+\/authorize\S+)\n/, 'agentrt-proxy login --config login.yaml');
  await fetch(login.found);
  await login.closed;
  listener.close().closeAllConnections();
  removeAll('home/.agentrt-logins/.gitignore');
}

const WORKER = `---
model: cmd:node model.mjs
tools: [read_file, grep, edit_file, run_command, git_commit, read_output, pay, bank/transfer]
modules: [tools/pay.mjs]
mcp: proxy.yaml
permissions:
  write: ["src/**"]
  exec: ["*"]
  unconfined: ["git push"]
  hostSandbox: ["npm test"]
  toolchains: ["~/.rustup"]
deny: [{ tool: pay, when: { usd: { above: 5000 } } }]
review: [{ tool: pay, when: { usd: { min: 501 } }, quorum: { count: 2, role: lead } }]
auto: [edit_file, { tool: pay, when: { usd: { below: 50 }, to: [ann, bob] } }]
caps: [{ tool: pay, sum: usd, by: to, max: 1000, per: 24h }]
---
You are the worker.
`;
const PAY = `import { defineTool } from 'agentrt';

const input = { type: 'object', properties: { usd: { type: 'number' }, to: { type: 'string' } } };
export const pay = defineTool({ name: 'pay', description: 'Pays', input, effect: 'remote_mutation', execute: ({ usd }) => \`paid \${usd}\` });
`;

/** An agent with each kind of tool and rule. Its thread has a change that can be undone, and then a call that waits. */
async function makeTeam() {
  write({
    'agents/worker/AGENT.md': WORKER,
    'agents/approvers.yaml': readFileSync('../approvers.yaml'),
    'tools/pay.mjs': PAY,
    'src/a.txt': 'one\n',
    'tools.json': JSON.stringify([{ name: 'transfer', inputSchema: { type: 'object' } }]),
  });
  linkTeam('.');
  run('agentrt-proxy init --out proxy.yaml --name bank -- node server.mjs . stdio');
  editYaml('proxy.yaml', (config) => {
    const rule = (usd) => ({ tool: 'transfer', when: { usd } });
    config.approvers = 'agents/approvers.yaml';
    Object.assign(config.servers.bank, {
      resources: ['bank://accounts/*'],
      prompts: ['summary'],
      deny: [rule({ above: 5000 })],
      review: [{ ...rule({ min: 501 }), quorum: 2 }],
      auto: [rule({ max: 49 })],
      caps: [{ tool: 'transfer', max: 10, per: '1h' }],
    });
  });
  run('agentrt manifest generate --proxy proxy.yaml --out proxy-manifest.json');

  for (const host of ['claude', 'codex', 'gemini']) run(`agentrt-hook install ${host} --hold 60`);
  run('agentrt manifest generate --out agents/permissions.baseline.json');
  const event = { hook_event_name: 'PreToolUse', session_id: 'talk', tool_use_id: 'call', cwd: process.cwd() };
  const [{ command }] = JSON.parse(readFileSync('.claude/settings.local.json', 'utf8')).hooks.PreToolUse[0].hooks;
  const call = { tool_name: 'Read', tool_input: { file_path: join(process.cwd(), 'src/a.txt') } };

  const script = (reply) => `script ${JSON.stringify([reply])}`;
  const edits = [{ path: 'src/a.txt', old: 'one', new: 'two' }];
  run('ask worker --thread books', script({ tool: 'edit_file', args: { edits } }));
  const payment = script({ tool: 'pay', args: { usd: 100, to: 'cy' } });
  await (await start(/(agentrt .*approve)/, 'ask worker --thread books', payment)).stop();
  execFileSync('sh', ['-c', command], { input: JSON.stringify({ ...event, ...call }) });
  removeAll('calls.jsonl journal .gitignore .agentrt/.gitignore .agentrt/agents .agentrt/hook/cache');
}

await makeDatabases();
makeClerk();
await makeLogin();
mkdirSync('team');
process.chdir('team');
await makeTeam();
