// A consumer of the built library, run as a real process: worker.mjs <mode> <db> <effects file> [run id].
// It prints "ready" and waits for its stdin to close, so that a test can release many at once.
import { appendFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { createDriver, defaultPolicy, defineTool, openStore } from '../../dist/index.js';

const [mode, db, effects, runId] = process.argv.slice(2);
const steps = mode === 'write' ? 25 : 1;

const pay = defineTool({
  name: 'pay',
  description: 'Send money',
  input: { type: 'object' },
  effect: 'remote_mutation',
  execute(args) {
    appendFileSync(effects, `${JSON.stringify(args)}\n`);
    if (mode === 'die') process.kill(process.pid, 'SIGKILL');
    if (mode === 'freeze') process.kill(process.pid, 'SIGSTOP');
    return 'paid';
  },
});
const agent = {
  decide: ({ steps: done }) =>
    done.length < steps ? { kind: 'tool_call', tool: 'pay', args: { n: done.length } } : { kind: 'complete' },
};

console.log('ready');
await text(process.stdin);
const store = await openStore(db);
const policy = mode === 'write' ? () => ({ outcome: 'allow' }) : defaultPolicy();
const driver = createDriver({ store, tools: [pay], policy, agent, takeOverDead: mode === 'take-over' });
const ended = await (runId ? driver.resume(runId) : driver.start('pay')).catch((error) => ({ status: error.code }));
console.log(JSON.stringify({ id: ended.id, status: ended.status }));
await store.close();
