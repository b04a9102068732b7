// A throw-away NATS server on loopback.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { freePort } from './postgres-server.mjs';
import { findProgram } from './programs.mjs';
import { scratch } from './scratch.ts';

const program = findProgram('nats-server');
export const hasNats = program !== undefined;

/** `config` is added to the server's configuration file. It is killed when the test ends. */
export async function startNats(config = '', { jetstream = true } = {}) {
  const folder = scratch({ 'nats.conf': `${jetstream ? 'jetstream { store_dir: data }' : ''}\n${config}\n` });
  const port = await freePort();
  let server;
  function start() {
    server = spawn(program, ['-c', 'nats.conf', '-a', '127.0.0.1', '-p', String(port)], { cwd: folder });
    let log = '';
    return new Promise((resolve, reject) => {
      server.stderr.on('data', (text) => (log += text).includes('Server is ready') && resolve(undefined));
      server.on('exit', () => reject(new Error(`nats-server exited:\n${log}`)));
    });
  }
  async function crash() {
    if (server.kill('SIGKILL')) await once(server, 'exit');
  }
  onTestFinished(crash);
  await start();
  return {
    host: `127.0.0.1:${port}`,
    url: `nats://127.0.0.1:${port}`,
    start,
    crash,
    loseData: () => rmSync(join(folder, 'data'), { recursive: true }),
  };
}
