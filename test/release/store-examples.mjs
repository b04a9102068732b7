// Stores an example of each format, as the built commands write it: store-examples.mjs <release>. Run it once a release.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import Database from 'better-sqlite3';
import { approveShown, openStore } from '../../dist/index.js';
import { pendingApproval } from '../../dist/view.js';
import { createDatabase, postgresBin, startPostgres } from '../support/postgres-server.mjs';
import { ARGS, consumer } from './consumer.mjs';

const KEPT =
  'runs.db postgres.sql log.jsonl log.cursor agents shared handbook.md catalog manifest.yaml proxy.yaml proxy-manifest.json';
const QUESTIONS = [
  'When do we release?',
  'Does a change get a review?',
  'Do we release on Tuesdays?',
  'Who reviews a change?',
];

const target = join(import.meta.dirname, process.argv[2]);
mkdirSync(target);
const work = mkdtempSync(join(tmpdir(), 'agentrt-release-'));
process.on('exit', () => rmSync(work, { recursive: true }));
process.chdir(work);

const env = { PATH: process.env.PATH, SOURCE_DATE_EPOCH: '1767225600' };
const run = (line, ...more) => {
  const [name, ...args] = line.split(' ');
  return execFileSync(process.execPath, [join(import.meta.dirname, `../../dist/bin/${name}.cjs`), ...args, ...more], {
    env,
  });
};

/** Runs that wait, are approved, are done and were interrupted. */
async function fill(location) {
  const store = await openStore(location);
  const { driver, gate } = consumer(store);
  const approve = async (runId) => {
    const { id, hash } = await pendingApproval(store, runId);
    await approveShown(store, { runId, approvalId: id, hash, by: 'operator' });
  };
  const start = (key) => driver.start(key, { key });
  await start('pending');
  for (const key of ['approved', 'completed']) await approve((await start(key)).id);
  await start('completed');
  for (const [key, context] of [['done'], ['interrupted', 'line drops']]) {
    const call = { key, tool: 'pay', args: ARGS, context };
    await approve((await gate.call(call)).runId);
    await gate.call(call);
  }
  await store.close();
}

await fill('runs.db');
writeFileSync('log.jsonl', run('agentrt -db runs.db export -cursor log.cursor'));
// Freed pages would keep the names of lease holders, and so of this machine.
new Database('runs.db').exec('VACUUM').close();

const server = await startPostgres();
try {
  const url = await createDatabase(server.url);
  await fill(url);
  const pgDump = join(dirname(realpathSync(join(postgresBin, 'postgres'))), 'pg_dump');
  const dump = execFileSync(pgDump, ['--inserts', '--no-owner', '--no-privileges', url], { encoding: 'utf8' });
  writeFileSync('postgres.sql', dump.replace(/^(--.*|\\(un)?restrict.*)?\n/gm, ''));
} finally {
  await server.stop();
}

mkdirSync('agents/clerk', { recursive: true });
writeFileSync(
  'agents/clerk/AGENT.md',
  '---\ndescription: Answers questions from the handbook\nmodel: builtin\npermissions:\n  read: [handbook.md]\nmemoryThreshold: 20\n---\nYou are the clerk.\n',
);
writeFileSync(
  'handbook.md',
  '# Handbook\n\n## Releases\n\nWe release on Tuesdays.\n\n## Reviews\n\nEvery change gets one review.\n',
);
for (const question of QUESTIONS) run('ask clerk', question);
run('ask --async clerk', 'When is a release?');
run('agentrt manifest generate --out agents/permissions.baseline.json');
run('agentrt manifest generate --format yaml --out manifest.yaml');
run('agent-librarian catalog agents --out catalog --include AGENT.md');
symlinkSync(fileURLToPath(import.meta.resolve('@modelcontextprotocol/server-filesystem/dist/index.js')), 'server.js');
run('agentrt-proxy init --out proxy.yaml --name files -- node server.js catalog');
run('agentrt manifest generate --proxy proxy.yaml --out proxy-manifest.json');

for (const path of KEPT.split(' ')) cpSync(path, join(target, path), { recursive: true });
