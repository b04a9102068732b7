// A throw-away ntfy server on loopback.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished } from 'vitest';
import { freePort } from './postgres-server.mjs';
import { findProgram } from './programs.mjs';
import { scratch } from './scratch.ts';

const program = findProgram('ntfy');
export const hasNtfy = program !== undefined;

/** With `locked`, only the holder of `token` may read or publish. It is killed when the test ends. */
export async function startNtfy({ locked = false } = {}) {
  const host = `127.0.0.1:${await freePort()}`;
  const config = {
    'listen-http': host,
    'base-url': `http://${host}`,
    'cache-file': 'cache.db',
    'visitor-request-limit-exempt-hosts': '127.0.0.1',
    ...(locked && { 'auth-file': 'auth.db', 'auth-default-access': 'deny-all' }),
  };
  const folder = scratch({ 'server.yml': JSON.stringify(config) });
  const options = { cwd: folder, env: { NTFY_CONFIG_FILE: 'server.yml', NTFY_PASSWORD: 'made-up' } };
  let server;
  async function start() {
    server = spawn(program, ['serve'], { ...options, stdio: 'ignore' });
    await expect.poll(async () => (await fetch(`http://${host}/v1/health`)).status).toBe(200);
  }
  async function crash() {
    if (server.kill('SIGKILL')) await once(server, 'exit');
  }
  onTestFinished(crash);
  await start();

  const ntfy = (...args: string[]) => execFileSync(program, args, { ...options, encoding: 'utf8', stdio: 'pipe' });
  if (locked) ntfy('user', 'add', '--role=admin', 'tester');
  const token = locked ? /tk_\w+/.exec(ntfy('token', 'add', 'tester'))[0] : undefined;
  const url = `http://${host}/approvals`;

  /** All that was published to the topic, withdrawals included, oldest first. */
  async function events() {
    const response = await fetch(`${url}/json?poll=1`, { headers: token ? { authorization: `Bearer ${token}` } : {} });
    return (await response.text())
      .split('\n')
      .filter(Boolean)
      .map((line) => JSON.parse(line));
  }
  /** The pushes that a phone would still show, each with its `title`, `message` and `click`. */
  async function showing() {
    const latest = new Map((await events()).map((event) => [event.sequence_id ?? event.id, event]));
    return [...latest.values()].filter(({ event }) => event === 'message');
  }
  return { url, token, events, showing, start, crash };
}
