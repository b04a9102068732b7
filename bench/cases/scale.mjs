// Each command and page in a project of a usual size, and in one ten times as large. None may grow faster than that.
import { cpSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { launchChromium, startWeb } from '../../scripts/browser.mjs';
import { writeConfig } from '../../test/service/gate-process.mjs';
import { commandPath, inScratch, interleaved, processMs } from '../measure.mjs';
import { loadMs, signedIn } from '../pages.mjs';
import { randomResults, scriptedDriver, SMALL, withStore } from '../workload.mjs';

const USUAL = { runs: 5000, waiting: 50, steps: 100, agents: 20, files: 1000, tools: 30 };
const AT_ONCE = 250;
const ROUNDS = Number(process.env.ROUNDS ?? 3);

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const run = (cwd, [program, ...words], input) =>
  processMs([commandPath(program), ...words], { cwd, input, env: { AGENTRT_DB: join(cwd, '.agentrt/runs.db') } });

/** Gives the id of the one long run. */
async function fillDatabase(store, { runs, waiting, steps }) {
  const short = scriptedDriver(store, randomResults(2, SMALL));
  const held = scriptedDriver(store, randomResults(1, SMALL), { outcome: 'require_approval' });
  for (let begun = 0; begun < runs; begun += AT_ONCE) {
    await Promise.all(times(AT_ONCE, (n) => ((begun + n) % (runs / waiting) ? short : held).start(`job ${begun + n}`)));
  }
  return (await scriptedDriver(store, randomResults(steps, 1024)).start('a long job')).id;
}

async function makeProject(cwd, factor) {
  const size = Object.fromEntries(Object.entries(USUAL).map(([name, count]) => [name, count * factor]));
  for (const n of times(size.files, Number)) {
    mkdirSync(join(cwd, `docs/${n % 50}`), { recursive: true });
    writeFileSync(join(cwd, `docs/${n % 50}/${n}.md`), `# Page ${n}\n\n${'Refunds wait for a person. '.repeat(40)}\n`);
  }
  writeFileSync(join(cwd, 'AGENTS.md'), 'Keep answers short.\n');
  run(cwd, ['ask', 'init']);
  for (const n of times(size.agents, Number))
    cpSync(join(cwd, 'agents/scribe'), join(cwd, `agents/a${n}`), { recursive: true });
  run(cwd, ['agentrt-hook', 'install', 'claude']);
  run(cwd, ['agentrt', 'manifest', 'generate', '--out', 'agents/permissions.baseline.json']);
  const tools = Object.fromEntries(times(size.tools, (n) => [`tool${n}`, { effect: 'remote_mutation' }]));
  writeConfig(
    cwd,
    { tools, auto: Object.keys(tools).map((tool) => ({ tool, when: { usd: { max: 5 } } })) },
    { bench: {} },
  );
  const db = join(cwd, '.agentrt/runs.db');
  return { cwd, db, runId: await withStore(db, (store) => fillDatabase(store, size)) };
}

let serial = 0;
const readEvent = (cwd) => ({
  hook_event_name: 'PreToolUse',
  session_id: `s${serial++}`,
  cwd,
  tool_name: 'Read',
  tool_input: { file_path: 'AGENTS.md' },
});

/** RUN stands for the long run, and N for a number that is new each time. */
const COMMANDS = [
  ...['runs', 'pending', 'inbox -list', 'show RUN', 'show RUN -step 1', 'events RUN', 'stats', 'grants', 'suggest'],
  ...['verify', 'verify -state', 'export', 'prune -before 2100-01-01 -dry-run', 'manifest generate'],
  'manifest verify --baseline agents/permissions.baseline.json',
]
  .map((words) => `agentrt ${words}`)
  .concat('ask who', 'ask status', 'ask doctor', 'ask architect refunds', 'agentrt-hook doctor claude')
  .concat('agentrt-hook claude --hold 0', 'agentrt-gate client add cN');
/** These leave nothing to do for a second round. */
const ONCE = ['agentrt approve -all -yes', 'agentrt prune -before 2100-01-01'];

const PAGES = {
  inbox: ['', '.approval .actions'],
  runs: ['runs', '.run-row'],
  run: ['runs/RUN', '.timeline .step'],
  overview: ['overview', '.plot'],
};

function commandMs({ cwd, runId }, line) {
  const words = line.replace('RUN', runId).replace(/N$/, serial++).split(' ');
  return run(cwd, words, line.startsWith('agentrt-hook claude') ? JSON.stringify(readEvent(cwd)) : undefined);
}

async function* compare(measure, rounds, [usual, large], timeMs) {
  const ms = await interleaved(rounds, { usual: () => timeMs(usual), large: () => timeMs(large) });
  const detail = `${ms.large.toFixed(0)} ms against ${ms.usual.toFixed(0)} ms`;
  yield { measure, value: ms.large / ms.usual, unit: 'x', atMost: 10, detail };
}

async function* pageRows(projects) {
  const browser = await launchChromium();
  const served = [];
  try {
    for (const project of projects) {
      const web = await startWeb(project.db);
      served.push({ ...project, web });
      served.at(-1).context = await signedIn(browser, web);
    }
    for (const [name, [place, selector]] of Object.entries(PAGES)) {
      const timeMs = ({ context, web, runId }) => loadMs(context, web, place.replace('RUN', runId), selector);
      yield* compare(`the ${name} page`, ROUNDS, served, timeMs);
    }
  } finally {
    await Promise.all([browser.close(), ...served.map(({ web }) => web.stop())]);
  }
}

async function* rowsFor(projects) {
  for (const line of COMMANDS) yield* compare(line, ROUNDS, projects, (project) => commandMs(project, line));
  yield* pageRows(projects);
  for (const line of ONCE) yield* compare(line, 1, projects, (project) => commandMs(project, line));
}

export default async function* () {
  yield* await inScratch(async (folder) => {
    const projects = [await makeProject(join(folder, 'usual'), 1), await makeProject(join(folder, 'large'), 10)];
    const rows = [];
    for await (const row of rowsFor(projects)) rows.push(row);
    return rows;
  });
}
