// Resumes a saved conversation once its stdin closes. With `die`, it is killed right after the effect.
import { appendFileSync, readFileSync } from 'node:fs';
import { text } from 'node:stream/consumers';
import { openStore } from 'agentrt';
import { pay } from './apps/shared.mjs';

const { framework, folder, gated, die } = JSON.parse(process.argv[2]);
const { app } = await import(`./apps/${framework}.mjs`);
const store = await openStore(`${folder}/runs.db`);

function execute(_, { amount }) {
  appendFileSync(`${folder}/effects`, `${amount}\n`);
  if (die) process.kill(process.pid, 'SIGKILL');
  return { receipt: 'paid' };
}

const { force } = app({ execute, calls: [pay()], conversation: 'c1', options: gated ? { store } : undefined });
console.error('ready');
await text(process.stdin);
console.log((await force(readFileSync(`${folder}/saved`, 'utf8'))).text);
await store.close();
