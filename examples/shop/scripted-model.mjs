// Stands in for a model. It makes the calls that jobs.mjs lists for a question, one for each step so far, and then answers.
import { readFileSync } from 'node:fs';
import { JOBS } from './jobs.mjs';

const [question, ...results] = readFileSync(0, 'utf8')
  .split('# Question')
  .at(-1)
  .split(/^Result:$/m);
const job = Object.values(JOBS).find((each) => question.includes(each.question));
const outcome = /<data-\w+>\n([^]*?)\n<\/data-/.exec(results.at(-1) ?? '')?.[1];

const reply = job
  ? (job.calls[results.length] ?? { answer: `The outcome of my last call was: ${outcome}` })
  : { answer: null, rationale: 'This model is a script, and knows only the questions in jobs.mjs.' };
console.log(JSON.stringify(reply));
