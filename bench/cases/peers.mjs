// A step beside the real peers, interleaved in one run. It also draws docs/performance.svg.
import { execFileSync, fork } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { npmEnv } from '../../scripts/npm-env.mjs';
import { barChart } from '../chart.mjs';
import { cleanEnv, interleaved } from '../measure.mjs';
import { LARGE, oneRun, READ, SMALL, sqlite, withPostgres } from '../workload.mjs';

const STEPS = 400;
const ROUNDS = 15;
/** For those whose history makes a run take up to half a minute. */
const SLOW_ROUNDS = 3;
const bench = join(import.meta.dirname, '..');
const NO_TELEMETRY = { MASTRA_TELEMETRY_DISABLED: '1', LANGSMITH_TRACING: 'false', DO_NOT_TRACK: '1' };
/** Mastra needs Node 22; under an older one, BENCH_NODE can name a newer. */
const newerNode = process.env.BENCH_NODE ?? (parseInt(process.versions.node) >= 22 ? process.execPath : undefined);

const ours = (what, database) => `agentrt, ${what}, ${database}, synced`;
const DELTA = 'LangGraph.js delta mode, SQLite, not synced';
const DBOS = 'DBOS, two steps, PostgreSQL, synced';

function host(name, execPath = process.execPath) {
  const child = fork(join(bench, 'peers/host.mjs'), [name], { execPath, env: { ...cleanEnv, ...NO_TELEMETRY } });
  const ended = new Promise((_, reject) =>
    child.on('exit', (code) => code && reject(new Error(`${name} exited with ${code}`))),
  );
  const ask = (message) =>
    Promise.race([ended, new Promise((resolve) => child.once('message', resolve).send(message))]);
  return { ask, stop: () => child.connected && child.disconnect() };
}

async function race(postgres, hosts, resultBytes) {
  const peer = (name, database, options) => () =>
    database.fresh((location) => hosts[name].ask({ location, steps: STEPS, resultBytes, ...options }));
  const [onSqlite, onPostgres] = [sqlite, postgres].map((database) => oneRun(database, STEPS, resultBytes));
  const quick = await interleaved(ROUNDS, {
    [ours('a read', 'SQLite')]: oneRun(sqlite, STEPS, resultBytes, READ).ours,
    [ours('a change', 'SQLite')]: onSqlite.ours,
    'the two-commit floor, SQLite, synced': onSqlite.floor,
    [ours('a read', 'PostgreSQL')]: oneRun(postgres, STEPS, resultBytes, READ).ours,
    [ours('a change', 'PostgreSQL')]: onPostgres.ours,
    [DBOS]: peer('dbos', postgres, { decides: true }),
    'DBOS, the tool step alone, PostgreSQL, synced': peer('dbos', postgres, { decides: false }),
    [DELTA]: peer('langgraph', sqlite, { delta: true }),
  });
  const slow = await interleaved(SLOW_ROUNDS, {
    'LangGraph.js, SQLite, not synced': peer('langgraph', sqlite, { delta: false }),
    ...(hosts.mastra && { 'Mastra, libSQL, not synced': peer('mastra', sqlite) }),
  });
  return { ...quick, ...slow };
}

export default async function* () {
  if (!existsSync(join(bench, 'node_modules')))
    execFileSync('npm', ['ci', '--loglevel=error'], { cwd: bench, env: npmEnv(), stdio: ['ignore', 2, 2] });
  if (!newerNode) console.log('  Mastra is left out: it needs Node 22 or later, which BENCH_NODE can name.');
  const hosts = {
    langgraph: host('langgraph'),
    dbos: host('dbos'),
    ...(newerNode && { mastra: host('mastra', newerNode) }),
  };
  try {
    for (const [size, resultBytes] of [
      ['small', SMALL],
      ['8 KiB', LARGE],
    ]) {
      const ms = await withPostgres((postgres) => race(postgres, hosts, resultBytes));
      for (const [name, value] of Object.entries(ms)) yield { measure: `${size}: ${name}`, value, unit: 'ms a step' };
      const faster = (what, database, theirs, atLeast) => ({
        measure: `${size}: ${what} on ${database} against ${theirs === DBOS ? 'two DBOS steps' : 'delta mode'}`,
        value: ms[theirs] / ms[ours(what, database)],
        unit: 'x faster',
        atLeast,
      });
      yield faster('a read', 'SQLite', DBOS, 6);
      yield faster('a change', 'SQLite', DBOS);
      for (const what of ['a read', 'a change']) {
        yield faster(what, 'PostgreSQL', DBOS, 2);
        yield faster(what, 'SQLite', DELTA);
      }
      if (resultBytes !== SMALL) continue;
      const bars = Object.entries(ms).map(([label, value]) => ({
        label,
        ms: value,
        ours: label.startsWith('agentrt'),
      }));
      const chart = barChart(
        `One tool step in a run of ${STEPS}, small results (less is better)`,
        bars.sort((a, b) => a.ms - b.ms),
      );
      writeFileSync(join(bench, '../docs/performance.svg'), chart);
    }
  } finally {
    for (const { stop } of Object.values(hosts)) stop();
  }
}
