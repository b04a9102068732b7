// A step beside the real peers, interleaved in one run. It also draws docs/performance.svg.
import { execFileSync, fork } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { barChart } from '../chart.mjs';
import { cleanEnv, interleaved } from '../measure.mjs';
import { LARGE, oneRun, SMALL, sqlite, withPostgres } from '../workload.mjs';

const STEPS = 400;
const ROUNDS = 15;
/** For those whose history makes a run take up to half a minute. */
const SLOW_ROUNDS = 3;
const bench = join(import.meta.dirname, '..');
const NO_TELEMETRY = { MASTRA_TELEMETRY_DISABLED: '1', LANGSMITH_TRACING: 'false', DO_NOT_TRACK: '1' };
/** Mastra needs Node 22; under an older one, BENCH_NODE can name a newer. */
const newerNode = process.env.BENCH_NODE ?? (parseInt(process.versions.node) >= 22 ? process.execPath : undefined);

const OURS = 'agentrt, SQLite, synced';
const OURS_POSTGRES = 'agentrt, PostgreSQL, synced';
const DELTA = 'LangGraph.js delta mode, SQLite, not synced';
const DBOS = 'DBOS, PostgreSQL, synced';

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
    [OURS]: onSqlite.ours,
    'the floor, SQLite, synced': onSqlite.floor,
    [OURS_POSTGRES]: onPostgres.ours,
    'agentrt with a model call, PostgreSQL, synced': oneRun(postgres, STEPS, resultBytes, { withModel: true }).ours,
    [DBOS]: peer('dbos', postgres, { decides: true }),
    'DBOS with the tool step alone, synced': peer('dbos', postgres, { decides: false }),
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
    execFileSync('npm', ['ci', '--loglevel=error'], { cwd: bench, stdio: ['ignore', 2, 2] });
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
      const faster = (what, theirs, ours, atLeast) => ({
        measure: `${size}: ${what}`,
        value: ms[theirs] / ms[ours],
        unit: 'x faster',
        atLeast,
      });
      yield faster("SQLite against LangGraph's delta mode", DELTA, OURS, 6);
      yield faster('SQLite against DBOS', DBOS, OURS, 6);
      yield faster('PostgreSQL against DBOS', DBOS, OURS_POSTGRES, 2);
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
