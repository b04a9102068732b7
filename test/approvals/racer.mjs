// Sends refunds through a gate, in a real process: racer.mjs <db> <effects file> <cap or grant> <approvers file>.
// All such processes send the same keys, each in an order of its own. It prints a line for each call that it has sent.
import { appendFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { createGate, defineTool, openStore, rulesPolicy } from '../../dist/index.js';

const [db, effects, limit, approvers] = process.argv.slice(2);
const CALLS = 120;

const refund = defineTool({
  name: 'refund',
  description: 'Send money',
  input: { type: 'object' },
  effect: 'remote_mutation',
  async execute({ n }) {
    appendFileSync(effects, `${n}\n`);
    await setTimeout(5);
  },
});
const store = await openStore(db);
const rules =
  limit === 'cap'
    ? { policy: rulesPolicy({ auto: ['refund'] }), caps: [{ tool: 'refund', sum: 'usd', max: 1000, per: '24h' }] }
    : { policy: rulesPolicy() };
const gate = createGate({ store, tools: [refund], takeOverDead: true, approvers, ...rules });
const send = (n) => gate.call({ key: `k${n}`, tool: 'refund', args: { usd: 25, n } });

if (effects === '') console.log((await send(-1)).runId);
for (let sent = 0; effects !== '' && sent < CALLS; sent += 3) {
  await Promise.all([0, 1, 2].map((lane) => send((process.pid * 17 + sent + lane) % CALLS)));
  console.log('sent');
}
await store.close();
