// Starting `true` in a sandbox, in an empty project and in one with 100,000 files in node_modules.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { commandPath, inScratch, interleaved, processMs } from '../measure.mjs';

const MODEL = `grep -q '^Result:' && echo Done. || echo '{"tool": "run_command", "args": {"argv": ["true"]}}'`;
const AGENT = `---
model: cmd:sh model.sh
tools: [run_command]
permissions: { write: ["src/**"], exec: ["true"] }
auto: [run_command]
---`;

function makeProject(root, packages) {
  mkdirSync(join(root, 'agents/a'), { recursive: true });
  writeFileSync(join(root, 'agents/a/AGENT.md'), AGENT);
  writeFileSync(join(root, 'model.sh'), MODEL);
  for (let file = 0; file < packages * 100; file++) {
    const folder = join(root, `node_modules/package-${Math.floor(file / 100)}/part-${Math.floor(file / 10) % 10}`);
    if (file % 10 === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${file}.js`), '');
  }
  return root;
}

/** From the step's intent to its outcome, as the log has them, in a new process each time. */
function commandMs(root) {
  processMs([commandPath('ask'), 'a', 'Run it.'], { cwd: root });
  const db = new Database(join(root, '.agentrt/runs.db'), { readonly: true });
  const latest = (type) => db.prepare('SELECT * FROM events WHERE type = ? ORDER BY seq DESC').get(type);
  const [started, finished] = [latest('step.tool_started'), latest('step.tool_finished')];
  db.close();
  if (JSON.parse(finished.payload_json).status !== 'done') throw new Error('the command did not run');
  return new Date(finished.at) - new Date(started.at);
}

export default async function* () {
  yield* await inScratch(async (folder) => {
    const [empty, full] = [makeProject(join(folder, 'empty'), 0), makeProject(join(folder, 'full'), 1000)];
    const firstMs = commandMs(full);
    const ms = await interleaved(21, { empty: () => commandMs(empty), full: () => commandMs(full) });
    const row = (measure, took) => ({
      measure,
      value: took / ms.empty,
      unit: 'x',
      atMost: 2,
      detail: `${took} ms against ${ms.empty} ms`,
    });
    return [
      row('a command beside 100,000 installed files', ms.full),
      row('the first after they were installed', firstMs),
    ];
  });
}
