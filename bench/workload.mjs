// The scripted agent that every runtime case measures, and the floor that it is held against.
import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import pg from 'pg';
import * as agentrt from '../dist/index.js';
import { createDatabase, startPostgres } from '../test/support/postgres-server.mjs';
import { elapsedMs, inScratch } from './measure.mjs';

export const SMALL = 16;
export const LARGE = 8192;
export const READ = { effect: 'read_only' };

/** Text that does not compress beyond its alphabet, made ahead so that making it is not timed. */
export const randomResults = (count, bytes) =>
  Array.from({ length: count }, () => randomBytes((bytes * 3) / 4).toString('base64'));

const model = { name: 'instant', generate: async () => ({ text: 'go', usage: { inputTokens: 9, outputTokens: 1 } }) };

/** A driver whose agent makes one call for each of `results`, with its history accumulating. */
export function scriptedDriver(store, results, options = {}) {
  const { library = agentrt, effect = 'local_mutation', withModel = false, outcome = 'allow', onStep } = options;
  const work = library.defineTool({
    name: 'work',
    description: 'Does one piece of work',
    input: { type: 'object', properties: { n: { type: 'integer' } }, required: ['n'] },
    effect,
    execute: ({ n }) => results[n],
  });
  const agent = {
    async decide({ steps, model }) {
      onStep?.(steps.length);
      if (withModel) await model.generate({ messages: [{ role: 'user', content: 'next' }] });
      return steps.length < results.length
        ? { kind: 'tool_call', tool: 'work', args: { n: steps.length } }
        : { kind: 'complete' };
    },
  };
  return library.createDriver({
    store,
    tools: [work],
    policy: () => ({ outcome }),
    agent,
    model,
    limits: { maxSteps: results.length + 1 },
  });
}

export async function completed(starting) {
  const { status, reason } = await starting;
  if (status !== 'COMPLETED') throw new Error(`a benchmark run ended as ${status} (${reason})`);
}

export async function withStore(location, work, library = agentrt) {
  const store = await library.openStore(location);
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}

/** A database that can be measured: `fresh(work)` gives an empty location, `connect` a bare, fully synced connection. */
export const sqlite = {
  fresh: (work) => inScratch((folder) => work(join(folder, 'runs.db'))),
  async connect(location) {
    const db = new Database(location);
    db.pragma('journal_mode = WAL');
    db.pragma('synchronous = FULL');
    return {
      all: async (sql) => db.prepare(sql).all(),
      inserter(rows) {
        db.exec('CREATE TABLE IF NOT EXISTS bare (text TEXT)');
        const insert = db.prepare(`INSERT INTO bare VALUES ${Array(rows).fill('(?)').join()}`);
        return (texts) => insert.run(texts);
      },
      close: async () => db.close(),
    };
  },
};

export async function withPostgres(work) {
  const server = await startPostgres();
  const postgres = {
    fresh: async (use) => use(await createDatabase(server.url)),
    async connect(location) {
      const client = new pg.Client(location);
      await client.connect();
      return {
        all: async (sql) => (await client.query(sql)).rows,
        async inserter(rows) {
          await client.query('CREATE TABLE IF NOT EXISTS bare (text TEXT)');
          const text = `INSERT INTO bare VALUES ${Array.from({ length: rows }, (_, index) => `($${index + 1})`).join()}`;
          return (values) => client.query({ name: `rows_${rows}`, text, values });
        },
        close: () => client.end(),
      };
    },
  };
  try {
    return await work(postgres);
  } finally {
    await server.stop();
  }
}

/** The size of each kind of row that a step leaves, keyed by event type or by table. */
export async function rowBytes(database, location) {
  const connection = await database.connect(location);
  const size = (row) => Buffer.byteLength(Object.values(row).join(''));
  const events = await connection.all('SELECT * FROM events WHERE seq IN (SELECT MIN(seq) FROM events GROUP BY type)');
  const sizes = Object.fromEntries(events.map((event) => [event.type, size(event)]));
  for (const [table, where] of [
    ['steps', 'idx = 1'],
    ['bodies', 'step_index = 1'],
    ['approvals', 'step_index = 1'],
  ]) {
    const [row] = await connection.all(`SELECT * FROM ${table} WHERE ${where} LIMIT 1`);
    if (row) sizes[table] = size(row);
  }
  await connection.close();
  return sizes;
}

/**
 * The new rows in each commit of a change, by the keys of `rowBytes`. Updates to existing rows are not granted to the
 * floor. A read is held against the same floor, though it makes one commit less.
 */
export const COMMITS = {
  allowed: [
    ['step.decided', 'step.policy', 'step.tool_started', 'steps'],
    ['step.tool_finished', 'bodies'],
  ],
  withModel: [
    ['model.reserved'],
    ['model.settled', 'step.decided', 'step.policy', 'step.tool_started', 'steps'],
    ['step.tool_finished', 'bodies'],
  ],
  approved: [
    ['step.decided', 'step.policy', 'approval.requested', 'steps', 'approvals'],
    ['approval.decided'],
    ['run.resumed', 'step.policy', 'step.tool_started'],
    ['step.tool_finished', 'bodies'],
  ],
};

/** Milliseconds a step for the same commits and bytes, each one INSERT into a table with no index. */
export function floorMs(database, commits, sizes, steps) {
  return database.fresh(async (location) => {
    const connection = await database.connect(location);
    const inserts = [];
    for (const rows of commits) {
      const texts = rows.map((row) => randomBytes(sizes[row]).toString('base64').slice(0, sizes[row]));
      inserts.push([await connection.inserter(rows.length), texts]);
    }
    const ms = await elapsedMs(async () => {
      for (let step = 0; step < steps; step++) for (const [insert, texts] of inserts) await insert(texts);
    });
    await connection.close();
    return ms / steps;
  });
}

/** `ours` and `floor` as contenders for `interleaved`. `run(store)` is timed, and makes `steps` steps. */
export function againstFloor(database, { commits, steps, floorSteps = steps, prepare, library }) {
  let sizes;
  return {
    ours: () =>
      database.fresh(async (location) => {
        const ms = await withStore(location, (store) => elapsedMs(prepare(store)), library);
        sizes ??= await rowBytes(database, location);
        return ms / steps;
      }),
    floor: () => floorMs(database, commits, sizes, floorSteps),
  };
}

/** One scripted run of `steps` steps, against its floor. */
export function oneRun(database, steps, resultBytes, options = {}) {
  const results = randomResults(steps, resultBytes);
  const prepare = (store) => {
    const driver = scriptedDriver(store, results, options);
    return () => completed(driver.start('work'));
  };
  const commits = options.withModel ? COMMITS.withModel : COMMITS.allowed;
  return againstFloor(database, { commits, steps, prepare, library: options.library });
}

/** 100 runs of 40 steps at once in one process, against a floor that commits one step after another. */
export function manyRuns(database) {
  const results = randomResults(40, SMALL);
  const prepare = (store) => {
    const driver = scriptedDriver(store, results);
    return () => Promise.all(Array.from({ length: 100 }, () => completed(driver.start('work'))));
  };
  return againstFloor(database, { commits: COMMITS.allowed, steps: 4000, floorSteps: 400, prepare });
}

export const ratioRow = (measure, { ours, floor }, atMost) => ({
  measure,
  value: ours / floor,
  unit: 'x floor',
  atMost,
  detail: `${ours.toFixed(3)} ms against ${floor.toFixed(3)} ms`,
});

export const rateRow = (measure, { ours, floor }) => ({
  measure,
  value: floor / ours,
  unit: "x floor's rate",
  atLeast: 2,
  detail: `${Math.round(1000 / ours)} steps/s against ${Math.round(1000 / floor)}`,
});
