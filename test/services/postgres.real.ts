import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { verifyState } from '../../src/api/audit.ts';
import { createGate, defaultPolicy, defineTool, openStore } from '../../src/api/index.ts';
import { freePort, PASSWORD, postgresBin, serverFolder, sql, startPostgres } from '../support/postgres-server.mjs';
import { findProgram, reportMissing } from '../support/programs.mjs';

if (!postgresBin) reportMissing('PostgreSQL');
const pgbouncer = findProgram('pgbouncer');

async function server(options?: object) {
  const started = await startPostgres(options);
  onTestFinished(started.stop);
  return started;
}

async function gateOn(url: string, options?: object) {
  const store = await openStore(url, options);
  onTestFinished(() => store.close());
  const effects = [];
  const execute = ({ key }) => effects.push(key);
  const tool = defineTool({
    name: 'mark',
    description: '',
    input: { type: 'object' },
    effect: 'local_mutation',
    execute,
  });
  const gate = createGate({ store, tools: [tool], policy: defaultPolicy() });
  return { store, effects, call: (key: string) => gate.call({ key, tool: 'mark', args: { key } }) };
}

describe.skipIf(!postgresBin)('a failover', () => {
  /** A primary, its standby, and one address that leads to whichever `route.to` names. */
  async function pair() {
    const primary = await server();
    const standby = await server({ standbyOf: primary.url });
    const route = { to: primary, arrivals: 0, silence: () => sockets.forEach((socket) => socket.unpipe()) };
    const sockets = [];
    const address = createServer((near) => {
      const far = connect(Number(new URL(route.to.url).port), '127.0.0.1');
      if (route.to === standby) route.arrivals++;
      sockets.push(
        near.on('error', () => far.destroy()),
        far.on('error', () => near.destroy()),
      );
      near.pipe(far).pipe(near);
    }).listen(0, '127.0.0.1');
    await once(address, 'listening');
    onTestFinished(() => void address.close());
    const url = Object.assign(new URL(primary.url), { port: address.address().port }).href;
    return { primary, standby, route, url, promote: () => sql(standby.url, 'SELECT pg_promote()') };
  }

  async function synchronousPair() {
    const servers = await pair();
    const ask = (text: string) => sql(servers.primary.url, text);
    await ask("ALTER SYSTEM SET synchronous_standby_names = '*'");
    await ask('SELECT pg_reload_conf()');
    await expect.poll(() => ask('SELECT sync_state FROM pg_stat_replication')).toEqual([{ sync_state: 'sync' }]);
    return servers;
  }

  test('G3: is waited out amid calls, none of which fails or repeats', async () => {
    const { primary, standby, route, url, promote } = await synchronousPair();
    const { store, effects, call } = await gateOn(url);
    const keys = [];
    let enough = Infinity;
    async function caller() {
      while (keys.length < enough) expect((await call(keys[keys.push(`k${keys.length}`) - 1])).status).toBe('done');
    }
    async function failOver() {
      await expect.poll(() => effects.length).toBeGreaterThan(50);
      route.to = standby;
      await primary.crash();
      await expect.poll(() => route.arrivals).toBeGreaterThan(2);
      enough = keys.length + 50;
      await promote();
    }
    await Promise.all([failOver(), ...Array.from({ length: 8 }, caller)]);
    await Promise.all(keys.map(call));
    expect(effects.sort()).toEqual(keys.sort());
    expect((await verifyState(store)).problems).toEqual([]);
  });

  test('is waited out when the primary falls silent, and its connection stays open', async () => {
    const { primary, standby, route, url, promote } = await synchronousPair();
    const { call } = await gateOn(url, { lockTimeoutMs: 5000 });
    await call('before');
    route.silence();
    route.to = standby;
    await primary.crash();
    const promoted = expect
      .poll(() => route.arrivals)
      .toBeGreaterThan(1)
      .then(promote);
    expect(await Promise.all([call('during'), promoted])).toMatchObject([{ status: 'done' }, {}]);
  });

  test('G3: to a standby that was behind stops the store, which would repeat an effect', async () => {
    const { primary, standby, route, url, promote } = await pair();
    const { effects, call } = await gateOn(url);
    await expect.poll(() => sql(standby.url, 'SELECT FROM events')).toEqual([]);
    await expect(openStore(standby.url)).rejects.toThrow('is a standby');
    await promote();
    await call('lost');
    route.to = standby;
    await primary.crash();
    await expect(call('lost')).rejects.toMatchObject({
      code: 'store_changed',
      message: expect.stringContaining('lost commits'),
    });
    expect(effects).toEqual(['lost']);
  });
});

describe.skipIf(!postgresBin || !pgbouncer)('PgBouncer', () => {
  async function pooler(settings: string) {
    const direct = (await server()).url;
    const [{ folder, options }, port] = [serverFolder(), await freePort()];
    writeFileSync(join(folder, 'users'), `"tester" "${PASSWORD}"\n`);
    const own = `listen_addr=127.0.0.1 listen_port=${port} unix_socket_dir= auth_type=trust auth_file=users ${settings}`;
    const databases = `* = host=127.0.0.1 port=${new URL(direct).port}`;
    writeFileSync(join(folder, 'ini'), `[databases]\n${databases}\n[pgbouncer]\n${own.replaceAll(' ', '\n')}\n`);
    const child = spawn(pgbouncer, ['ini'], { ...options, env: {} });
    onTestFinished(() => (child.kill('SIGKILL'), rmSync(folder, { recursive: true })));
    await once(child, 'spawn');
    const url = Object.assign(new URL(direct), { port }).href;
    await expect.poll(() => sql(url, 'SELECT')).toEqual([{}]);
    return url;
  }

  /** What has been set, prepared, listened to or made on each of the pool's sessions. PgBouncer sets their names. */
  async function sessionsOf(url: string, count: number) {
    const clients = Array.from({ length: count }, () => new pg.Client(url));
    const sessions = [];
    for (const client of clients) {
      await client.connect();
      await client.query('BEGIN');
      const { rows } = await client.query(`
        SELECT pg_backend_pid() AS pid, ARRAY(
          SELECT name FROM pg_settings WHERE source = 'session' AND name <> 'application_name'
          UNION SELECT name FROM pg_prepared_statements
          UNION SELECT pg_listening_channels() UNION SELECT tablename::text FROM pg_tables WHERE schemaname = 'public' ORDER BY 1) AS marks`);
      sessions.push(rows[0]);
    }
    for (const client of clients) await client.query('COMMIT').then(() => client.end());
    return sessions.sort((a, b) => a.pid - b.pid);
  }

  test.each([
    [1, 0],
    [2, 1],
    [4, 0],
  ])('in transaction mode is named, and left as it was: %i sessions, round robin %i', async (size, inTurn) => {
    const url = await pooler(`pool_mode=transaction default_pool_size=${size} server_round_robin=${inTurn}`);
    const before = await sessionsOf(url, size);
    const open = () => expect(openStore(url)).rejects.toThrow('is a pooler in transaction mode');
    await open();
    // Now they are each other's load.
    await Promise.all(Array.from({ length: 20 }, open));
    expect(await sessionsOf(url, size)).toEqual(before);
  });

  test.each([1, 5])('in session mode works, with a pool of %i', async (size) => {
    const { call } = await gateOn(await pooler(`pool_mode=session default_pool_size=${size}`));
    expect(await call('a')).toMatchObject({ status: 'done' });
  });
});
