// Stands in for a model, so that the example runs without one. It gives one fixed reply for each step so far.
import { readFileSync } from 'node:fs';

const REPLIES = [
  { tool: 'tickets/get_ticket', args: { id: 7 } },
  { tool: 'refund', args: { order: 'A-1001', usd: 40 }, reason: 'The order arrived broken' },
  { tool: 'tickets/close_ticket', args: { id: 7 } },
  { answer: 'I refunded 40 USD for order A-1001, and closed ticket 7.' },
];

const steps = readFileSync(0, 'utf8').match(/^Result:$/gm) ?? [];
console.log(JSON.stringify(REPLIES[steps.length] ?? REPLIES.at(-1)));
