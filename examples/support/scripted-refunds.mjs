// Stands in for a model. It asks for the refund in a question such as "Refund 80 USD for A-1", and reports the result.
import { readFileSync } from 'node:fs';

const [question, result] = readFileSync(0, 'utf8')
  .split('# Question')
  .at(-1)
  .split(/^Result:$/m);
const [, usd, order] = /([\d.]+) USD for (\S+)/.exec(question) ?? [];
const outcome = /<data-\w+>\n([^]*?)\n<\/data-/.exec(result ?? '')?.[1];

const call = { tool: 'refund', args: { order, usd: Number(usd) }, reason: 'The customer asked for it' };
console.log(JSON.stringify(outcome === undefined ? call : { answer: outcome }));
