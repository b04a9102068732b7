// A throw-away PostgreSQL server on loopback, for the tests and the benchmark.
import { execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';

// Debian keeps the server's programs off the PATH.
const DEBIAN = '/usr/lib/postgresql';
const folders = [
  ...process.env.PATH.split(delimiter),
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN).map((version) => join(DEBIAN, version, 'bin')) : []),
];

/** Where the server's programs are; undefined if it is not installed. */
export const postgresBin = folders.find((folder) =>
  ['initdb', 'pg_basebackup'].every((name) => existsSync(join(folder, name))),
);

export const PASSWORD = 'pw-for-tests-7351';

export async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

export async function sql(url, text, values) {
  const client = new pg.Client(url).on('error', () => {});
  try {
    await client.connect();
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/** Makes an empty database on the server of `serverUrl`, and gives its URL. */
export async function createDatabase(serverUrl) {
  const name = `t${randomBytes(8).toString('hex')}`;
  await sql(serverUrl, `CREATE DATABASE ${name}`);
  return serverUrl.replace(/postgres$/, name);
}

/** A new folder, and the options with which a server's programs run in it. */
export function serverFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'agentrt-pg-'));
  // The server refuses to run as root.
  const id = (flag) => Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  const user = process.getuid() === 0 ? { uid: id('-u'), gid: id('-g') } : {};
  if (user.uid) chownSync(folder, user.uid, user.gid);
  return { folder, options: { ...user, cwd: folder, stdio: 'ignore' } };
}

/** With `standbyOf`, the URL of another server, it begins as a standby of that one. */
export async function startPostgres({ standbyOf } = {}) {
  const { folder, options } = serverFolder();
  writeFileSync(join(folder, 'password'), PASSWORD);
  const [program, ...flags] = (
    standbyOf
      ? `pg_basebackup -D data -R -N -c fast -d ${standbyOf}`
      : 'initdb -D data -U tester -E UTF8 --no-locale --no-sync -A scram-sha-256 --pwfile password'
  ).split(' ');
  execFileSync(join(postgresBin, program), flags, options);

  const port = await freePort();
  const url = `postgres://tester:${PASSWORD}@127.0.0.1:${port}/postgres`;
  let server;
  async function start() {
    const flags = ['-D', 'data', '-p', String(port), '-h', '127.0.0.1', '-k', '', '-N', '200'];
    server = spawn(join(postgresBin, 'postgres'), flags, options);
    while (!(await sql(url, 'SELECT 1').catch(() => false))) {
      if (server.exitCode !== null) throw new Error(`postgres exited with ${server.exitCode}`);
      await sleep(25);
    }
  }
  /** As a crash: no checkpoint, and every connection is cut. */
  async function crash() {
    if (server.kill('SIGQUIT')) await once(server, 'exit');
  }
  await start();
  return {
    url,
    start,
    crash,
    async stop() {
      await crash();
      // The tests leave tens of thousands of files, and removing them one after another can take a minute.
      await rm(folder, { recursive: true, force: true });
    },
  };
}
