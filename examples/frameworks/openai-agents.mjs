// An OpenAI Agents tool behind the gate, with the SDK's scripted model. Run: node examples/frameworks/openai-agents.mjs
import { Agent, run, RunState, setTracingDisabled, tool } from '@openai/agents';
import { assistantMessage, functionCall, ScriptedModel } from '@openai/agents/testing';
import { approveShown, openStore } from 'agentrt';
import { gateTools } from 'agentrt/openai-agents';
import { formatApproval } from 'agentrt/view';
import { z } from 'zod';

setTracingDisabled(true);

const pay = tool({
  name: 'pay',
  description: 'Send money',
  parameters: z.object({ amount: z.number() }),
  // Otherwise the SDK turns a throw into a result before the gate sees it.
  errorFunction: null,
  async execute({ amount }) {
    console.log(`paying ${amount}`);
    return { receipt: 'r1' };
  },
});

const model = new ScriptedModel([
  [functionCall('pay', { amount: 120 }, { callId: 'call_0' })],
  [assistantMessage('Paid.')],
  [assistantMessage('Paid.')],
]);

const store = await openStore(':memory:');
const { tools, pending, resume } = gateTools([pay], { store, conversation: (context) => context.chat });
const agent = new Agent({ name: 'clerk', model, tools });

const { state } = await run(agent, 'Pay the invoice.', { context: { chat: 'chat-1' } });
const saved = state.toString();

// A person would do this, with `agentrt approve` or through a relay.
for (const approval of await pending(state)) {
  console.log(formatApproval(approval));
  await approveShown(store, { runId: approval.runId, approvalId: approval.id, hash: approval.hash, by: 'example' });
}

// The second time, the recorded result comes back and nothing is paid.
for (let time = 0; time < 2; time++) {
  const { finalOutput } = await run(agent, await resume(await RunState.fromString(agent, saved)));
  console.log(`model: ${finalOutput}`);
}
await store.close();
