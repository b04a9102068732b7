// Against the authorization server and the bearer check of the SDK's first version.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DemoInMemoryAuthProvider } from '@modelcontextprotocol/sdk/examples/server/demoInMemoryOAuthProvider.js';
import { InvalidGrantError, InvalidTokenError } from '@modelcontextprotocol/sdk/server/auth/errors.js';
import { requireBearerAuth } from '@modelcontextprotocol/sdk/server/auth/middleware/bearerAuth.js';
import { mcpAuthRouter } from '@modelcontextprotocol/sdk/server/auth/router.js';
import { createMcpExpressApp } from '@modelcontextprotocol/sdk/server/express.js';
import { McpServer } from '@modelcontextprotocol/sdk/server/mcp.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadConfig, logIn, Login, parseConfig, Upstream } from '../../src/mcp/index.ts';
import { locateToolchains } from '../../src/tools/command/toolchains.ts';
import { protectionOf } from '../../src/tools/files/protected.ts';
import { command, startCommand } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { connect, textOf } from './support.ts';

/** The SDK's example, with refresh tokens that work once. */
class Provider extends DemoInMemoryAuthProvider {
  issued: string[] = [];
  refreshToken = '';
  renewals = 0;
  #withRefresh(tokens) {
    this.issued.push(tokens.access_token, (this.refreshToken = randomUUID()));
    return { ...tokens, refresh_token: this.refreshToken };
  }
  async exchangeAuthorizationCode(...args) {
    return this.#withRefresh(await super.exchangeAuthorizationCode(...args));
  }
  async exchangeRefreshToken({ client_id: clientId }, refreshToken) {
    if (refreshToken !== this.refreshToken) throw new InvalidGrantError(`${refreshToken} is spent`);
    this.renewals++;
    const token = randomUUID();
    this.tokens.set(token, { token, clientId, scopes: [], expiresAt: Date.now() + 3_600_000 });
    return this.#withRefresh({ access_token: token, token_type: 'bearer', expires_in: 3600 });
  }
  verifyAccessToken(token) {
    return super.verifyAccessToken(token).catch(() => Promise.reject(new InvalidTokenError('unknown')));
  }
}

async function bank() {
  const [app, provider] = [createMcpExpressApp(), new Provider()];
  const listener = app.listen(0, '127.0.0.1');
  await once(listener, 'listening');
  onTestFinished(() => listener.close().closeAllConnections());
  const origin = `http://127.0.0.1:${listener.address().port}`;
  const state = { posted: 0, paid: 0, revokeAtCall: false };
  app.use(mcpAuthRouter({ provider, issuerUrl: new URL(origin), resourceServerUrl: new URL('/mcp', origin) }));
  const count = ({ body }, _, next) => {
    if (body?.method === 'tools/call' && ++state.posted && state.revokeAtCall) provider.tokens.clear();
    next();
  };
  const resourceMetadataUrl = `${origin}/.well-known/oauth-protected-resource/mcp`;
  app.post('/mcp', count, requireBearerAuth({ verifier: provider, resourceMetadataUrl }), async (request, response) => {
    const server = new McpServer({ name: 'bank', version: '1' });
    server.registerTool('pay', {}, () => ({ content: [{ type: 'text', text: `paid ${++state.paid}` }] }));
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await server.connect(transport);
    await transport.handleRequest(request, response, request.body);
  });
  app.get('/mcp', (_, response) => response.status(405).end());
  return { url: `${origin}/mcp`, provider, state };
}

function scratchHome() {
  const home = scratch();
  vi.stubEnv('HOME', home);
  return home;
}

test('a server that needs OAuth is logged in to, keeps its login, and no token is shown or recorded', async () => {
  const { url, provider, state } = await bank();
  const [cwd, home] = [scratch(), scratchHome()];
  const [config, options] = [join(cwd, 'p.yaml'), { cwd, env: { HOME: home } }];
  const said = [await command('agentrt-proxy', ['init', '--out', config, '--name', 'bank', '--url', url], options)];
  expect(said[0]).toMatchObject({ code: 0, stderr: expect.stringContaining('bank needs a login') });

  const { output, done } = startCommand('agentrt-proxy', ['login', '--config', config], options);
  await expect.poll(() => output.stderr).toMatch(/http\S+\n/);
  const address = new URL(/http\S+/.exec(output.stderr)![0]);
  expect((await fetch(`${address.searchParams.get('redirect_uri')}?code=x&state=other`)).status).toBe(400);
  await fetch(address);
  said.push(await done, await command('agentrt-proxy', ['pin', '--config', config, '--yes'], options));
  expect(said.map(({ code }) => code)).toEqual([0, 0, 0]);
  const folder = join(home, '.agentrt-logins');
  const [file] = readdirSync(folder).filter((name) => name.endsWith('.json'));
  expect([folder, join(folder, file)].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);

  writeFileSync(config, `${readFileSync(config, 'utf8')}    auto: [pay]\n    replay_seconds: 0\n`);
  const host = await connect(config, { env: { HOME: home } });
  expect(textOf(await host.call('pay'))).toBe('paid 1');
  provider.tokens.clear();
  expect(textOf(await host.call('pay'))).toBe('paid 2');
  expect([provider.renewals, state.posted]).toEqual([1, 2]);

  // G4: refused between the list and the call.
  const [server] = loadConfig(config).servers;
  const upstream = new Upstream(server, { log() {}, async onListed() {} });
  onTestFinished(() => upstream.close());
  state.revokeAtCall = true;
  await expect(upstream.send('pay', {}, { signal: new AbortController().signal })).rejects.toMatchObject({
    code: 'unknown_outcome',
  });
  expect(state.posted).toBe(3);

  provider.refreshToken = 'revoked';
  const answer = textOf(await host.call('pay'));
  expect(answer).toMatch(/could not be renewed.*agentrt-proxy login/);
  expect(state.posted).toBe(3);
  const files = readdirSync(cwd, { recursive: true })
    .map((name) => join(cwd, name))
    .filter((path) => statSync(path).isFile());
  const everything = JSON.stringify([said, answer, host.seen, files.map((path) => readFileSync(path, 'latin1'))]);
  for (const token of provider.issued) expect(everything).not.toContain(token);

  expect((await command('agentrt-proxy', ['logout', '--config', config], options)).code).toBe(0);
  expect(readdirSync(folder)).toEqual(['.gitignore']);
});

const loginTo = (bank: object, folder: string) =>
  Login.of(parseConfig(JSON.stringify({ version: 1, servers: { bank } }), join(folder, 'p.yaml')).servers[0])!;

test('a refresh token is spent once by those who share it, and a login holds only for what was configured', async () => {
  const { url, provider } = await bank();
  const home = scratchHome();
  const entry = { url, oauth: { scopes: 'pay read' } };
  await logIn(loginTo(entry, home), (address) => void fetch(address));
  const first = await loginTo(entry, home).token();
  expect(provider.tokens.get(first).scopes).toEqual(['pay', 'read']);
  const renewed = await Promise.all([1, 2, 3].map(() => loginTo(entry, home).token(first)));
  expect([new Set([first, ...renewed]).size, provider.renewals]).toEqual([2, 1]);
  for (const other of [
    loginTo({ url, oauth: true }, home),
    loginTo({ ...entry, url: `${url}2` }, home),
    loginTo(entry, scratch()),
  ]) {
    await expect(other.token()).rejects.toMatchObject({ code: 'login_required' });
  }
});

test('a login that the person refuses stores nothing', async () => {
  const { url } = await bank();
  const home = scratchHome();
  const refuse = (address: string) => {
    const query = new URL(address).searchParams;
    void fetch(`${query.get('redirect_uri')}?error=access_denied&state=${query.get('state')}`);
  };
  await expect(logIn(loginTo({ url, oauth: true }, home), refuse)).rejects.toThrow('said access_denied');
  expect(readdirSync(home)).toEqual([]);
});

test('a redirect address that another program listens on is named', async () => {
  const { url } = await bank();
  const login = loginTo({ url, oauth: { redirect_uri: new URL('/callback', url).href } }, scratchHome());
  await expect(logIn(login, () => {})).rejects.toThrow('(it is in use); name another with oauth.redirect_uri');
});

test('no agent can read the logins, from a project in the home folder or through a toolchain', async () => {
  const root = scratchHome();
  await loginTo({ url: 'http://127.0.0.1:1', oauth: true }, root).forget();
  const protection = protectionOf({
    root,
    agentsDir: join(root, 'agents'),
    db: ':memory:',
    declaration: { name: 'a' },
  });
  expect(protection.closed(join(root, '.agentrt-logins/a.json'), 'read')).toBe('the logins to MCP servers');
  expect(locateToolchains(scratch(), ['~/.agentrt-logins'])).toEqual({
    folders: [],
    warnings: [expect.stringContaining('logins')],
  });
});

test('a home folder that cannot be entered costs an agent nothing', () => {
  const root = scratchHome();
  symlinkSync('loop', join(root, 'loop'));
  vi.stubEnv('HOME', join(root, 'loop'));
  const protection = protectionOf({
    root,
    agentsDir: join(root, 'agents'),
    db: ':memory:',
    declaration: { name: 'a' },
  });
  expect(protection.closed(join(root, 'a.txt'), 'read')).toBeUndefined();
});
