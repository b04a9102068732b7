// The same small application on each framework. Without `options` its tools are not gated, and use the framework's own
// approval. `force` resumes with that approval, whatever the store says.
import { z } from 'zod';

export const input = z.object({ amount: z.number() });
export const FRAMEWORKS = ['ai-sdk', 'openai-agents', 'langgraph'];
export const pay = (id = 'call_0', amount = 4242) => ({ id, name: 'pay', args: { amount } });

/** What the scripted models make of a tool's result. */
export const wordsFor = ({ receipt, amended_by_approver: amendment, result }) =>
  amendment ? `${amendment} ${result.receipt}` : receipt;
