// Two replicas on PostgreSQL, killed in turn. For the full size: CLIENTS=50 KILLS=10
import { setImmediate as nextTurn } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { verifyChain, verifyState } from '../../src/api/audit.ts';
import { connectGate, defineTool } from '../../src/api/index.ts';
import { listPending } from '../../src/api/view.ts';
import { scratch } from '../support/scratch.ts';
import { newLocation, open, postgresUrl } from '../support/stores.ts';
import { startGate, tokenOf, writeConfig } from './gate-process.mjs';

const CLIENTS = Number(process.env.CLIENTS ?? 6);
const KILLS = Number(process.env.KILLS ?? 2);
/** Each client pays 2 once in a round. The round's cap has room for two thirds of that, so caps fill throughout. */
const CAP = Math.floor((CLIENTS * 4) / 3);

test.skipIf(!postgresUrl)('G12: no effect is repeated and no cap is passed', { timeout: 600_000 }, async () => {
  const names = Array.from({ length: CLIENTS }, (_, index) => `client-${index}`);
  const rules = {
    tools: { pay: {} },
    auto: [{ tool: 'pay' }],
    caps: [{ tool: 'pay', sum: 'usd', by: 'round', max: CAP, per: '24h' }],
  };
  const config = writeConfig(scratch(), rules, Object.fromEntries(names.map((name) => [name, {}])));
  const db = await newLocation('postgres');
  const replicas = await Promise.all([startGate({ config, db }), startGate({ config, db })]);
  onTestFinished(() => Promise.all(replicas.map((replica) => replica.stop())));
  const url = replicas.map((replica) => replica.url);

  const effects = [];
  const outcomes = new Map();
  let isOver = false;
  async function work(name) {
    const execute = async ({ round }) => (effects.push({ name, round }), await nextTurn());
    const tools = [
      defineTool({ name: 'pay', description: '', effect: 'remote_mutation', input: { type: 'object' }, execute }),
    ];
    const gate = connectGate({ url, token: tokenOf(name), tools, retryMs: 120_000, leaseTtlMs: 300_000 });
    for (let round = 0; !isOver; round++) {
      const { status } = await gate.call({ key: `${round}`, tool: 'pay', args: { round, usd: 2 }, waitMs: 120_000 });
      expect(status).toBe(outcomes.get(`${name} ${round}`) ?? status);
      outcomes.set(`${name} ${round}`, status);
    }
  }
  // Two workers of each client race for every key.
  const working = Promise.all([...names, ...names].map(work));
  const progress = (target = outcomes.size + CLIENTS * 2) =>
    Promise.race([
      working,
      (async () => expect.poll(() => outcomes.size, { timeout: 120_000, interval: 10 }).toBeGreaterThan(target))(),
    ]);
  for (let kill = 0; kill < KILLS; kill++) {
    await progress();
    await replicas[kill % 2].stop('SIGKILL');
    replicas[kill % 2] = await startGate({ config, db, port: replicas[kill % 2].port });
  }
  await progress();
  isOver = true;
  await working;

  const done = [...outcomes].filter(([, status]) => status === 'done').map(([call]) => call);
  expect(effects.map(({ name, round }) => `${name} ${round}`).sort()).toEqual(done.sort());
  expect(new Set(outcomes.values())).toEqual(new Set(['done', 'denied']));
  const sums = [];
  for (const { round } of effects) sums[round] = (sums[round] ?? 0) + 2;
  expect(Math.max(...sums)).toBe(CAP - (CAP % 2));
  const store = await open(db);
  expect((await listPending(store)).total).toBe(0);
  expect(await verifyChain(store)).toMatchObject({ intact: true });
  expect((await verifyState(store)).problems).toEqual([]);
  if (process.env.KILLS)
    console.log(`${KILLS} kills, ${outcomes.size} calls, ${effects.length} effects, ${sums.length} caps`);
});
