// Keeps one long run going, while short ones begin, finish and are pruned beside it.
import { prune } from 'agentrt/audit';
import { approveShown, createDriver, createGate, defaultPolicy, defineTool, openStore } from 'agentrt';
import { pendingApproval } from 'agentrt/view';

const store = await openStore(process.argv[2]);
const pay = defineTool({ name: 'pay', description: '', input: {}, effect: 'remote_mutation', execute: () => 'paid' });
const common = { store, tools: [pay], policy: defaultPolicy() };
const agent = { decide: ({ run }) => ({ kind: 'tool_call', tool: 'pay', args: { n: run.steps } }) };
const [driver, gate] = [createDriver({ ...common, agent }), createGate(common)];

async function approve(runId) {
  const { id, hash } = await pendingApproval(store, runId);
  await approveShown(store, { runId, approvalId: id, hash, by: 'writer' });
  return runId;
}

const long = await driver.start('for ever', { maxSteps: 1e9 });
console.log('writing');
for (let turn = 0; ; turn++) {
  await driver.resume(await approve(long.id));
  await gate.resume(await approve((await gate.call({ key: `k${turn}`, tool: 'pay' })).runId));
  if (turn % 3 === 0) await prune(store, { before: new Date(), by: 'writer' });
}
