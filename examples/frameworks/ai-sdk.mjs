// An AI SDK tool behind the gate, with the SDK's mock model. Run: node examples/frameworks/ai-sdk.mjs
import { approveShown, openStore } from 'agentrt';
import { gateTools } from 'agentrt/ai-sdk';
import { formatApproval } from 'agentrt/view';
import { generateText, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { z } from 'zod';

const pay = tool({
  description: 'Send money',
  inputSchema: z.object({ amount: z.number() }),
  async execute({ amount }) {
    console.log(`paying ${amount}`);
    return { receipt: 'r1' };
  },
});

const call = { type: 'tool-call', toolCallId: 'call_0', toolName: 'pay', input: '{"amount":120}' };
const model = new MockLanguageModelV3({
  doGenerate: async ({ prompt }) => ({
    content: [prompt.at(-1).role === 'tool' ? { type: 'text', text: 'Paid.' } : call],
    finishReason: { unified: prompt.at(-1).role === 'tool' ? 'stop' : 'tool-calls' },
    usage: { inputTokens: {}, outputTokens: {} },
    warnings: [],
  }),
});

const store = await openStore(':memory:');
const { tools, pending, resume } = gateTools({ pay }, { store, conversation: 'chat-1' });

const messages = [{ role: 'user', content: 'Pay the invoice.' }];
const result = await generateText({ model, tools, messages });
messages.push(...(result.responseMessages ?? result.response.messages)); // AI SDK 7, or 6

// A person would do this, with `agentrt approve` or through a relay.
for (const approval of await pending(messages)) {
  console.log(formatApproval(approval));
  await approveShown(store, { runId: approval.runId, approvalId: approval.id, hash: approval.hash, by: 'example' });
}

// The second time, the recorded result comes back and nothing is paid.
for (let time = 0; time < 2; time++) {
  const { text } = await generateText({ model, tools, messages: await resume(messages) });
  console.log(`model: ${text}`);
}
await store.close();
