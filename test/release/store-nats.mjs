// Stores the streams that a built checkout leaves on a real NATS server, as nats/<its version>.json. The checkout is
// this one, unless the argument names another.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join, resolve } from 'node:path';
import { jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { inScratch } from '../../bench/measure.mjs';
import { freePort } from '../support/postgres-server.mjs';

const checkout = resolve(process.argv[2] ?? join(import.meta.dirname, '../..'));
const [release] = /^\d+\.\d+/.exec(JSON.parse(readFileSync(join(checkout, 'package.json'), 'utf8')).version);
const port = await freePort();
const env = { PATH: `${process.env.PATH}:/usr/sbin`, USER: 'operator', ASK_TRANSPORT: `nats://127.0.0.1:${port}` };

/** Calls `work` once the program has printed `awaited`, and stops the program afterwards. */
async function whileRunning(cwd, [program, ...words], awaited, work) {
  const child = spawn(program, words, { cwd, env });
  const closed = once(child, 'close');
  await new Promise((resolve, reject) => {
    let log = '';
    child.stderr.on('data', (text) => (log += text).includes(awaited) && resolve());
    closed.then(() => reject(new Error(log)), reject);
  });
  try {
    return await work();
  } finally {
    child.kill();
    await closed;
  }
}

/** Leaves an answer that was collected, one that was not, and a question in parts that still waits. */
async function leaveMessages(cwd) {
  const wordsOf = (name) => [process.execPath, join(checkout, `dist/bin/${name}.cjs`)];
  const [node, program] = wordsOf('ask');
  const ask = (...words) => execFileSync(node, [program, ...words], { cwd, env, encoding: 'utf8', stdio: 'pipe' });
  const uncollected = await whileRunning(cwd, wordsOf('agent-runner'), '[clerk] online', () => {
    const id = ask('--async', 'clerk', 'When do we release?').trim();
    ask('clerk', 'Does a change get a review?');
    return id;
  });
  return { uncollected, waiting: ask('--async', 'clerk', 'When do we release? '.repeat(500)).trim() };
}

async function readStreams() {
  const nats = await connect({ port });
  const manager = await jetstreamManager(nats);
  const streams = [];
  for await (const { config, state } of manager.streams.list()) {
    const records = {};
    for (let seq = 1; seq <= state.last_seq; seq++) {
      const record = await manager.streams.getMessage(config.name, { seq });
      if (record) records[record.subject] = record.string();
    }
    streams.push({ config, records });
  }
  await nats.close();
  return streams;
}

const example = await inScratch((cwd) => {
  for (const path of ['agents/clerk/AGENT.md', 'handbook.md'])
    cpSync(join(import.meta.dirname, release, path), join(cwd, path));
  writeFileSync(join(cwd, 'nats.conf'), `listen: 127.0.0.1:${port}\njetstream { store_dir: data }\nmax_payload: 8KB\n`);
  return whileRunning(cwd, ['nats-server', '-c', 'nats.conf'], 'Server is ready', async () => {
    const text = JSON.stringify({ ...(await leaveMessages(cwd)), streams: await readStreams() }, null, 2);
    return text.replaceAll(cwd, '/project').replaceAll(`${hostname()}:`, 'example:');
  });
});
mkdirSync(join(import.meta.dirname, 'nats'), { recursive: true });
writeFileSync(join(import.meta.dirname, `nats/${release}.json`), `${example}\n`);
