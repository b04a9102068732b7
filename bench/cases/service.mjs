// An allowed call through agentrt-gate on loopback, against the same call in process plus two bare round trips.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { connectGate, createGate, defineTool, openStore, rulesPolicy } from '../../dist/index.js';
import { request } from 'undici';
import { startGate, tokenOf, writeConfig } from '../../test/service/gate-process.mjs';
import { elapsedMs, inScratch, interleaved } from '../measure.mjs';

const CALLS = 300;
const ROUNDS = Number(process.env.ROUNDS ?? 21);
const WARM_UP_CALLS = ROUNDS * 150;
const CROWD_CALLS = ROUNDS * 150;

const input = { type: 'object', properties: { usd: { type: 'number' } }, required: ['usd'] };
const auto = [{ tool: 'pay', when: { usd: { max: 100 } } }];
const tools = [defineTool({ name: 'pay', description: '', effect: 'remote_mutation', input, execute: () => 'paid' })];
let serial = 0;
const newCall = () => ({ key: `call-${serial++}`, tool: 'pay', args: { usd: 5 } });

async function pay(gate) {
  const outcome = await gate.call(newCall());
  if (outcome.status !== 'done') throw new Error(`a call did not run: ${JSON.stringify(outcome)}`);
}

/** Milliseconds for each of `calls`, shared out among `workers`. */
async function eachMs(calls, workers) {
  let left = calls;
  async function loop(work) {
    while (left-- > 0) await work();
  }
  return (await elapsedMs(() => Promise.all(workers.map(loop)))) / calls;
}

/**
 * By language. Each gives the milliseconds for one allowed call, with `clients` at work at once, and for one bare
 * round trip through the HTTP library that its client uses.
 */
const LANGUAGES = {
  Node: ({ url, token, bareUrl }) => ({
    callMs: (calls, clients) =>
      eachMs(
        calls,
        Array.from({ length: clients }, () => connectGate({ url, token, tools })).map((gate) => () => pay(gate)),
      ),
    tripMs: (trips) =>
      eachMs(trips, [
        async () => (await request(bareUrl, { method: 'POST', body: JSON.stringify(newCall()) })).body.json(),
      ]),
  }),
};

async function rowsFor(language, { callMs, tripMs }, local) {
  const localMs = (calls) => eachMs(calls, [() => pay(local)]);
  for (const warmUp of [localMs, tripMs, callMs]) await warmUp(WARM_UP_CALLS, 1);
  const ms = await interleaved(ROUNDS, {
    local: () => localMs(CALLS),
    trip: () => tripMs(CALLS * 2),
    remote: () => callMs(CALLS, 1),
  });
  const rows = [
    {
      measure: `added to an allowed call, from ${language}`,
      value: (ms.remote - ms.local) / (2 * ms.trip),
      unit: 'x two trips',
      atMost: 1.5,
      detail: `${ms.remote.toFixed(3)} ms against ${ms.local.toFixed(3)} ms in process; a trip ${ms.trip.toFixed(3)} ms`,
    },
  ];
  for (const clients of [1, 10, 100]) {
    rows.push({
      measure: `${clients} at once, from ${language}`,
      value: 1000 / (await callMs(CROWD_CALLS, clients)),
      unit: 'calls/s',
    });
  }
  return rows;
}

async function measure(folder) {
  const rules = { tools: { pay: { input } }, auto, limits: { maxRequestsPerSecond: 1_000_000 } };
  const gate = await startGate({ config: writeConfig(folder, rules, { bench: {} }), db: join(folder, 'gate.db') });
  const bare = spawn(process.execPath, [join(import.meta.dirname, '../bare-http.mjs')]);
  const store = await openStore(join(folder, 'local.db'));
  try {
    const setting = { url: gate.url, token: tokenOf('bench'), bareUrl: String(await once(bare.stdout, 'data')).trim() };
    const local = createGate({ store, tools, policy: rulesPolicy({ auto }) });
    const rows = [];
    for (const [language, clientFor] of Object.entries(LANGUAGES))
      rows.push(...(await rowsFor(language, await clientFor(setting), local)));
    return rows;
  } finally {
    bare.kill();
    await Promise.all([gate.stop(), store.close()]);
  }
}

export default async function* () {
  yield* await inScratch(measure);
}
