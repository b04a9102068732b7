// npm run mutate -- [words of a mutant's name]: shows that the checker catches the removal of each safeguard.
import { runBatch } from './batch.mjs';
import { loadRuntime, patchedSources } from './load.mjs';
import { MUTANTS } from './mutants.mjs';

const MAX_SCHEDULES = 20_000;
const words = process.argv.slice(2).join(' ');
const chosen = Object.entries(MUTANTS).filter(([name]) => name.includes(words));
if (chosen.length === 0) throw new Error(`no mutant's name holds "${words}"`);
for (const [, patches] of chosen) patchedSources(patches);

let survivors = 0;
let furthest = 0;
console.log('| safeguard removed | caught as | at schedule |\n| --- | --- | --: |');
for (const [name, patches] of chosen) {
  const { violation, schedules } = await runBatch(await loadRuntime(patches), { schedules: MAX_SCHEDULES });
  if (violation) furthest = Math.max(furthest, schedules);
  else survivors++;
  const verdict = violation ? `${violation.guarantee}: ${violation.problem.split('\n')[0]}` : 'NOT CAUGHT';
  console.log(`| ${name} | ${verdict} | ${schedules} |`);
}

// A violation says something about a mutant only if the same schedules pass without its patch.
const control = await runBatch(await loadRuntime(), { schedules: furthest });
console.log(`\n${chosen.length - survivors} of ${chosen.length} caught`);
console.log(`the unpatched runtime ${control.violation ? 'FAILS' : 'passes'} the first ${furthest} schedules`);
if (survivors > 0 || control.violation) process.exitCode = 1;
