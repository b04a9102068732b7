import { appendFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { defineTool } from 'agentrt';

const PAYMENTS = new URL('../payments.jsonl', import.meta.url);

// A file stands in for the bank. It pays at once, and confirms after BANK_DELAY_MS.
export const payInvoice = defineTool({
  name: 'pay_invoice',
  description: "Pay a supplier's invoice",
  input: {
    type: 'object',
    properties: {
      supplier: { type: 'string' },
      invoice: { type: 'string' },
      usd: { type: 'number', exclusiveMinimum: 0, description: 'The amount, in US dollars' },
    },
    required: ['supplier', 'invoice', 'usd'],
    additionalProperties: false,
  },
  effect: 'remote_mutation',
  async execute(payment, { signal }) {
    appendFileSync(PAYMENTS, `${JSON.stringify(payment)}\n`);
    await setTimeout(Number(process.env.BANK_DELAY_MS ?? 0), undefined, { signal });
    return { paid: payment.usd };
  },
});
