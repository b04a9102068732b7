// What a cap adds to a call, with an empty window and with a full one.
import { createGate, defineTool } from '../../dist/index.js';
import { elapsedMs, interleaved } from '../measure.mjs';
import { sqlite, withPostgres, withStore } from '../workload.mjs';

const HISTORY = 50_000;
const CALLS = 100;

const tools = ['plain', 'fresh', 'busy'].map((name) =>
  defineTool({
    name,
    description: 'Pays',
    input: { type: 'object' },
    effect: 'remote_mutation',
    execute: () => 'paid',
  }),
);
// Each round of `fresh` has a customer of its own, and so an empty window.
const caps = ['fresh', 'busy'].map((tool) => ({ tool, sum: 'usd', by: 'customer', max: 1e9, per: '24h' }));

async function measure(label, store) {
  const gate = createGate({ store, tools, caps, policy: () => ({ outcome: 'allow' }) });
  let count = 0;
  async function send(tool, customer) {
    const { status } = await gate.call({ key: `k${count++}`, tool, args: { usd: 1, customer } });
    if (status !== 'done') throw new Error(`a benchmark call ended as ${status}`);
  }
  while (count < HISTORY) await Promise.all(Array.from({ length: 100 }, () => send('busy', 0)));

  const round = (tool, customer) =>
    elapsedMs(async () => {
      for (let sent = 0; sent < CALLS; sent++) await send(tool, customer);
    });
  const { plain, fresh, busy } = await interleaved(21, {
    plain: () => round('plain', 0),
    fresh: () => round('fresh', count),
    busy: () => round('busy', 0),
  });
  const detail = [plain, fresh, busy].map((ms) => `${(ms / CALLS).toFixed(2)} ms`).join(', ');
  return {
    measure: `${label}: ${HISTORY} amounts in the window, against none`,
    value: busy / fresh,
    unit: 'times',
    atMost: 1.3,
    detail: `no cap, empty, full: ${detail}`,
  };
}

export default async function* () {
  const on = (label, database) => database.fresh((location) => withStore(location, (store) => measure(label, store)));
  yield await on('SQLite', sqlite);
  yield await withPostgres((postgres) => on('PostgreSQL', postgres));
}
