// Takes a model's place. It echoes a question, or follows one of the form `script [reply, …]`, a reply for each step:
//   a string     is printed as it is
//   an object    is printed as JSON; with `after`, only once that file exists
// When the script runs out, it answers with the result of the last step.
import { spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';

const prompt = readFileSync(0, 'utf8');
const agent = /^You are the agent "(.*)"/.exec(prompt)[1];
const [question, ...results] = [
  ...prompt.slice(prompt.lastIndexOf('\n# Question\n')).matchAll(/^<(data-\w+)>\n([^]*?)\n<\/\1>$/gm),
].map((match) => match[2]);

function nextReply() {
  if (question.startsWith('Distil'))
    return existsSync('summary.json') ? JSON.parse(readFileSync('summary.json', 'utf8')) : '';
  if (!question.startsWith('script '))
    return { answer: `${agent} heard: ${question}`, rationale: 'because', refs: ['README.md:1'] };
  return JSON.parse(question.slice('script '.length))[results.length] ?? { answer: results.at(-1) };
}

const reply = nextReply();
const helper = reply.after && spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'ignore' });
appendFileSync(
  'calls.jsonl',
  `${JSON.stringify({ agent, prompt, pids: [process.pid, ...(helper ? [helper.pid] : [])] })}\n`,
);
while (reply.after && !existsSync(reply.after)) await setTimeout(20);
if (helper) helper.unref();
console.log(typeof reply === 'string' ? reply : JSON.stringify(reply));
