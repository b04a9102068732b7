import { gateTools } from 'agentrt/ai-sdk';
import { generateText, stepCountIs, tool } from 'ai';
import { MockLanguageModelV3 } from 'ai/test';
import { input, wordsFor } from './shared.mjs';

const usage = { inputTokens: { total: 1 }, outputTokens: { total: 1 } };

/** Makes `calls`, and then says what came of them. */
const modelFor = (calls) =>
  new MockLanguageModelV3({
    async doGenerate({ prompt }) {
      const results = prompt.filter(({ role }) => role === 'tool').flatMap(({ content }) => content);
      const content = results.length
        ? [
            {
              type: 'text',
              text: results.map(({ output }) => output.reason ?? wordsFor(output.value) ?? output.value).join('|'),
            },
          ]
        : calls.map(({ id, name, args }) => ({
            type: 'tool-call',
            toolCallId: id,
            toolName: name,
            input: JSON.stringify(args),
          }));
      return { content, finishReason: { unified: results.length ? 'stop' : 'tool-calls' }, usage, warnings: [] };
    },
  });

export function app({ execute, calls, conversation, options, asks = !options, secret }) {
  const make = (name) =>
    tool({ inputSchema: input, execute: (args, told) => execute(name, args, told), needsApproval: asks });
  const tools = { pay: make('pay'), look: make('look') };
  const gated = options ? gateTools(tools, { ...options, conversation }) : { tools };
  async function go(messages) {
    const settings = { stopWhen: stepCountIs(3), experimental_toolApprovalSecret: secret };
    const {
      text,
      response,
      responseMessages = response.messages,
    } = await generateText({
      model: modelFor(calls),
      tools: gated.tools,
      messages,
      ...settings,
    });
    // Version 7 puts an error's name before its message.
    return text
      ? { text: text.replaceAll('AgentrtError: ', '') }
      : { saved: JSON.stringify([...messages, ...responseMessages]) };
  }
  return {
    start: () => go([{ role: 'user', content: 'go' }]),
    pending: (saved) => gated.pending(JSON.parse(saved)),
    resume: async (saved, waiting) => go(await gated.resume(JSON.parse(saved), waiting)),
    force(saved) {
      const messages = JSON.parse(saved);
      const asked = messages.flatMap(({ content }) => content).filter(({ type }) => type === 'tool-approval-request');
      const content = asked.map(({ approvalId }) => ({ type: 'tool-approval-response', approvalId, approved: true }));
      return go([...messages, { role: 'tool', content }]);
    },
  };
}
