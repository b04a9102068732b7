// An allowed call from Python through agentrt-gate, against the call in process and Python's own bare round trips.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { createGate, defineTool } from '../../dist/index.js';
import { hasPython, NO_PYTHON, pythonFolder } from '../../scripts/python.mjs';
import { startGate, tokenOf, writeConfig } from '../../test/service/gate-process.mjs';
import { cleanEnv, elapsedMs, inScratch, interleaved } from '../measure.mjs';
import { withStore } from '../workload.mjs';

const CALLS = 100;
const BURST = 2000;
const KINDS = { threads: 'Python', tasks: 'Python, asyncio' };

const config = {
  tools: { pay: { effect: 'remote_mutation' } },
  auto: [{ tool: 'pay' }],
  limits: { maxRequestsPerSecond: 1_000_000 },
};

function inProcessRound(store) {
  const pay = { name: 'pay', description: 'Pays', input: { type: 'object' }, effect: 'remote_mutation' };
  const tools = [defineTool({ ...pay, execute: () => 'paid' })];
  const gate = createGate({ store, tools, policy: () => ({ outcome: 'allow' }) });
  return () =>
    elapsedMs(async () => {
      for (let sent = 0; sent < CALLS; sent++) {
        const { status } = await gate.call({ key: crypto.randomUUID(), tool: 'pay', args: { usd: 1 } });
        if (status !== 'done') throw new Error(`a benchmark call ended as ${status}`);
      }
    });
}

async function measure(inPython, inProcess) {
  const contenders = {
    inProcess,
    trips: () => inPython('round_trips', 1, 2 * CALLS),
    threads: () => inPython('threads', 1, CALLS),
    tasks: () => inPython('tasks', 1, CALLS),
  };
  await interleaved(10, contenders);
  const ms = await interleaved(21, contenders);
  const each = (name) => `${(ms[name] / CALLS).toFixed(2)} ms`;
  const rows = Object.entries(KINDS).map(([kind, label]) => ({
    measure: `${label}: a call, against its allowance`,
    value: ms[kind] / (ms.inProcess + 1.5 * ms.trips),
    unit: 'times',
    atMost: 1,
    detail: `${each(kind)}; in process ${each('inProcess')}, two bare round trips ${each('trips')}`,
  }));
  for (const [kind, label] of Object.entries(KINDS)) {
    for (const clients of [1, 10, 100]) {
      const value = (1000 * BURST) / (await inPython(kind, clients, BURST / clients));
      rows.push({ measure: `${label}: ${clients} at once, in one process`, value, unit: 'calls a second' });
    }
  }
  return rows;
}

async function inFolder(folder) {
  const gate = await startGate({ config: writeConfig(folder, config, { bench: {} }), db: join(folder, 'gate.db') });
  const bare = createServer({ keepAliveTimeout: 600_000 }, (request, response) =>
    request.resume().on('end', () => response.end('{"status":"done"}')),
  );
  await once(bare.listen(0, '127.0.0.1'), 'listening');
  const args = [join(import.meta.dirname, '../python_client.py'), gate.url, tokenOf('bench'), bare.address().port];
  const env = { ...cleanEnv, PYTHONPATH: join(pythonFolder, 'src') };
  const python = spawn('python3', args, { env, stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(python.stdout)[Symbol.asyncIterator]();
  async function inPython(...words) {
    python.stdin.write(`${words.join(' ')}\n`);
    const { done, value } = await lines.next();
    if (done) throw new Error('the Python client ended early');
    return Number(value);
  }
  try {
    return await withStore(join(folder, 'runs.db'), (store) => measure(inPython, inProcessRound(store)));
  } finally {
    python.kill();
    bare.close();
    await gate.stop();
  }
}

export default async function* () {
  if (hasPython) yield* await inScratch(inFolder);
  else console.warn(`  Skipped, as ${NO_PYTHON}.`);
}
