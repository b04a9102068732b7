import { appendFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { defineTool } from 'agentrt';

const LEDGER = new URL('../refunds.jsonl', import.meta.url);
const BANK_DELAY_MS = Number(process.env.BANK_DELAY_MS ?? 3000);

// A file stands in for the bank. It pays at once and confirms slowly, which leaves you time to kill the agent.
export const refund = defineTool({
  name: 'refund',
  description: "Pay an order's money back to the customer",
  input: {
    type: 'object',
    properties: { order: { type: 'string' }, usd: { type: 'number', exclusiveMinimum: 0 } },
    required: ['order', 'usd'],
    additionalProperties: false,
  },
  effect: 'remote_mutation',
  async execute({ order, usd }, { signal }) {
    appendFileSync(LEDGER, `${JSON.stringify({ order, usd })}\n`);
    await setTimeout(BANK_DELAY_MS, undefined, { signal });
    return { refunded: usd };
  },
});
