// Runs the example agents on a scratch database, and opens the inbox on what they leave waiting.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fillTour } from './tour/fill.mjs';
import { commandPath, tourEnv } from './tour/programs.mjs';

const stopping = new AbortController();
for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => stopping.abort());
const { signal } = stopping;

function describe({ db, shop, keys, skipped }) {
  const signing = `
- The larger refunds need named approvers. Ann has signed the largest, and you can sign as Bob at a terminal.`;
  return `${skipped.map((what) => `Skipped ${what}.\n`).join('')}
The agents are still running, so what you approve really happens, in ${shop}.

- Two payments are in doubt: their agent was killed while it paid. payments.jsonl there says whether they happened.
- One of the two mails is to an address that another mail planted. See where each address came from.
- A code change waits with its diff, and a command, and a changelog that one agent asked of another.${keys ? signing : ''}

The same inbox in another terminal:
  node dist/bin/agentrt.cjs -db ${db} inbox${keys ? ` -key ${keys.bob}` : ''}

Ctrl-C ends the tour, and deletes its files.
`;
}

/** Gives its exit code. Flags after `npm run tour --` go to it. */
async function serveInbox({ db, approvers }) {
  const flags = [...(approvers ? ['-approvers', approvers] : []), '-listen', '0', '-open', ...process.argv.slice(2)];
  const options = { env: tourEnv(db), stdio: 'inherit' };
  const web = spawn(process.execPath, [commandPath('agentrt'), '-db', db, 'web', ...flags], options);
  signal.addEventListener('abort', () => web.kill());
  const [code] = await once(web, 'exit');
  return signal.aborted ? 0 : (code ?? 1);
}

const folder = mkdtempSync(join(tmpdir(), 'agentrt-tour-'));
let tour;
try {
  console.log('Running the agents of examples/shop and examples/support, with scripts in place of models.');
  tour = await fillTour(folder, { signal });
  signal.throwIfAborted();
  console.log(describe(tour));
  process.exitCode = await serveInbox(tour);
} catch (error) {
  if (!signal.aborted) {
    console.error(`The tour failed: ${error.message}`);
    process.exitCode = 1;
  }
} finally {
  await tour?.stop();
  rmSync(folder, { recursive: true, force: true });
}
