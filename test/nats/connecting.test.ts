import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { nkeys } from '@nats-io/transport-node';
import { describe, expect, onTestFinished, test } from 'vitest';
import { hasNats, startNats } from '../support/nats-server.ts';
import { repository, start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { machine } from './fleet.ts';

const SECRET = 'Se/cret#@,7351';
const who = (env: Record<string, string>, files = {}) => machine(env, files).ask('who', '--json');

async function expectRefusal(outcome: ReturnType<typeof who>, code: number, words: RegExp) {
  const { stderr, ...rest } = await outcome;
  expect(stderr).toMatch(/^error: .*\n$/);
  expect(stderr).toMatch(words);
  expect(stderr).not.toMatch(/cret/);
  expect(rest).toMatchObject({ code, stdout: '' });
}
const CONNECTED = { code: 0, stdout: '[]\n' };

test('without the client packages, files work and NATS says what to install', async () => {
  const cwd = scratch({ 'package.json': '{"type": "module"}' });
  for (const part of ['dist', 'node_modules/canonicalize'])
    cpSync(join(repository, part), join(cwd, part), { recursive: true });
  const ask = (...args: string[]) =>
    start(process.execPath, ['dist/bin/ask.cjs', 'who', '--json', ...args], { cwd }).done;
  expect(await ask()).toMatchObject(CONNECTED);
  await expectRefusal(ask('--transport', 'nats://127.0.0.1:1'), 4, /npm install @nats-io\/transport-node/);
});

test('exits when the server accepts the connection and says nothing, as a frozen one does', async () => {
  const server = createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await expectRefusal(who({ ASK_TRANSPORT: `nats://127.0.0.1:${port}` }), 4, /cannot connect .*timeout/);
});

describe.skipIf(!hasNats)('connecting', () => {
  test('takes a password from the URL or the environment, and never shows it', async () => {
    const { host, url, crash } = await startNats(`authorization { user: me, password: "${SECRET}" }`);
    const encoded = encodeURIComponent(SECRET);
    expect(await who({ ASK_TRANSPORT: `nats://me:${encoded}@${host}` })).toMatchObject(CONNECTED);
    expect(await who({ ASK_TRANSPORT: url, NATS_USER: 'me', NATS_PASSWORD: SECRET })).toMatchObject(CONNECTED);
    await expectRefusal(who({ ASK_TRANSPORT: `nats://me:${SECRET}@${host}` }), 64, /percent-encode/);
    await expectRefusal(who({ ASK_TRANSPORT: `nats://${encoded}@${host}` }), 4, /check the credentials/);
    await expectRefusal(who({ ASK_TRANSPORT: url, NATS_CREDS: SECRET }), 64, /NATS_CREDS must name a file/);
    await crash();
    const runner = machine({ ASK_TRANSPORT: `nats://me:${encoded}@${host}` }, { 'agents/a/AGENT.md': '' });
    await expectRefusal(runner.start('agent-runner', []).done, 1, /cannot connect to nats:.*server is up/);
  });

  test('takes an NKey, over TLS with a client certificate', async () => {
    const cwd = scratch();
    const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=test';
    const names = 'subjectAltName=DNS:localhost,IP:127.0.0.1';
    execFileSync('openssl', [...request.split(' '), '-addext', names], { cwd, stdio: 'ignore' });
    const [cert, key, user] = [join(cwd, 'cert'), join(cwd, 'key'), nkeys.createUser()];
    const { host } = await startNats(`
      tls { cert_file: "${cert}", key_file: "${key}", ca_file: "${cert}", verify: true }
      authorization { users: [{ nkey: ${user.getPublicKey()} }] }`);
    const files = { seed: `${Buffer.from(user.getSeed())}\r\n` };
    const env = { ASK_TRANSPORT: `tls://${host}`, NATS_NKEY: 'seed', NATS_CA: cert, NATS_CERT: cert, NATS_KEY: key };
    expect(await who(env, files)).toMatchObject(CONNECTED);
    await expectRefusal(who({ ...env, NATS_CA: '' }, files), 4, /self-signed/);
    await expectRefusal(who({ ...env, NATS_CERT: '', NATS_KEY: '' }, files), 4, /TLS settings/);
    await expectRefusal(who(env, { seed: SECRET }), 64, /NATS_NKEY .* no usable key/);
  });

  test('says so if the server has no JetStream or no TLS, or the user no permission', async () => {
    const { host, url } = await startNats('', { jetstream: false });
    await expectRefusal(who({ ASK_TRANSPORT: url }), 4, /start nats-server with -js/);
    await expectRefusal(who({ ASK_TRANSPORT: `tls://${host}` }), 4, /tls/);
    const user = (name, publish) =>
      `{ user: ${name}, password: p, permissions: { publish: ${publish}, subscribe: ["agentrt.v1.>", "_INBOX.>"] } }`;
    const users = [user('kept', '"other"'), user('team', '["agentrt.v1.>", "$JS.API.>", "_INBOX.>"]')];
    const strict = await startNats(`authorization { users: [${users.join()}] }`);
    await expectRefusal(who({ ASK_TRANSPORT: `nats://kept:p@${strict.host}` }), 4, /Permissions Violation/);
    const ASK_TRANSPORT = `nats://team:p@${strict.host}`;
    await machine({ ASK_TRANSPORT, ASK_MODEL: 'builtin' }, { 'agents/a/AGENT.md': '', 'x.md': 'Tea is hot.' }).runner();
    expect((await machine({ ASK_TRANSPORT }).ask('a', 'tea')).stdout).toContain('Tea is hot.');
  });
});
