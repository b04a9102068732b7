// One schedule: workers that race for every job, runners that use their permits, operators that race for every approval, and the faults between.
import { beginElsewhere, PROXY, runner, sendAsHost } from './callers.mjs';
import { check } from './checker/index.mjs';
import { companyOf, govern, meddle, personFor } from './company.mjs';
import {
  agentOf,
  driverJob,
  expiries,
  gateJob,
  likeJob,
  modelOf,
  permitJob,
  policyOf,
  proxyJob,
  toolReleases,
  toolsOf,
} from './workload.mjs';
import { LEASE_MS, Process, World } from './world.mjs';

const TABLES = [
  'grants',
  'pauses',
  'cap_amounts',
  'cap_totals',
  'events',
  'runs',
  'steps',
  'approvals',
  'bodies',
  'budgets',
];
/** How long a worker with another release of the tools outlasts the other faults. */
const ODD_RELEASE_MS = 20_000;
const OPEN = ['WAITING_FOR_APPROVAL', 'WAITING_FOR_RUN', 'pending', 'running'];
const ANSWERS = [...Array(8).fill('approve'), 'reject', 'continue', 'happened', 'did_not_happen'];
const TAMPER = `UPDATE steps SET args_json = json_set(args_json, '$.value.amount', -1)
  WHERE status = 'awaiting_approval' RETURNING run_id`;
const STILL_FORGED = `SELECT id FROM runs WHERE pending_approval_id = ?`;

const noteError = (process, error, more) =>
  process.note('error', { code: error.code, message: error.code ? error.message : error.stack, ...more });

/** What a process that has just started gives its drivers and gates. */
function optionsOf(process, team, releases) {
  const { world, store, observer } = process;
  const release = world.fault(['odd_release'], 0.1) ? world.random.pick(releases) : team.release;
  const tools = toolsOf(process, release, team);
  const policy = policyOf(process, release, team.company);
  return { release, common: { store, tools, policy, observer, leaseTtlMs: LEASE_MS, ...team.company?.options } };
}

function worker(process, team, releases) {
  const { world, store } = process;
  const { random, runtime } = world;
  const { release, common } = optionsOf(process, team, releases);
  const parts = { ...common, agent: agentOf(process, team), model: modelOf(process) };
  const driver = runtime.createDriver(parts);
  const gate = runtime.createGate({ ...common, limits: team.gateLimits });
  const proxy = {
    gate: runtime.createGate({ ...common, name: PROXY, limits: team.gateLimits }),
    keys: new runtime.Keys(store, PROXY, 'salt'),
  };

  function send(job, signal) {
    const { kind, key, call, limits, parentRunId } = job;
    if (kind === 'gate') return gate.call({ key, tool: call.tool, args: call.args, signal });
    if (kind === 'permit') return beginElsewhere(process, gate, job, team, { release, signal });
    if (kind === 'proxy') return sendAsHost(process, proxy, job, { known: [...release, ...releases[0]], signal });
    return driver.start(key, { ...limits, key, parentRunId, signal });
  }

  async function turn(job) {
    if (job.runId && world.fault(['wrong_owner'], 0.02)) {
      process.note('intrusion', { key: job.key, runId: job.runId });
      await runtime.createDriver({ ...parts, name: 'intruder' }).resume(job.runId);
    }
    process.note('turn', { key: job.key, runId: job.runId });
    if (job.done) return;
    job.senders.add(process);
    const answer = await send(job, process.stopper.signal).finally(() => job.senders.delete(process));
    const runId = answer.runId ?? answer.id;
    process.note('answer', { runId, status: answer.status, result: answer.result });
    job.runId = runId;
    if (OPEN.includes(answer.status)) await driver.wait(runId);
    else if (!(job.resends-- > 0) && (await isOver(job))) job.done = true;
  }

  /** Another worker may be sending a host's call under its next key. */
  async function isOver({ kind, senders }) {
    if (kind !== 'proxy') return true;
    const open = await world.database.query(`SELECT 1 FROM runs WHERE owner = '${PROXY}' AND finished_at IS NULL`);
    return open.length === 0 && [...senders].every(({ dead }) => dead);
  }

  async function serve(job) {
    while (!job.done) {
      // Two releases void each other's approvals for as long as both run, so this fault too must stop.
      if (release !== team.release && world.timeMs > world.stormMs + ODD_RELEASE_MS) return process.suffer('crash');
      await turn(job).catch(async (error) => {
        noteError(process, error);
        if (error.code === 'run_leased') await driver.wait(runtime.runIdFor('default', job.key)).catch(() => {});
        else await process.sleep(40);
      });
      if (!job.done) await process.sleep(random.below(job.pauseMs ?? 8));
    }
  }
  const take = (job) => process.after(random.below(20), () => void serve(job));
  team.workers.push({ process, take });
  for (const job of team.jobs.values()) if (!job.done) take(job);
}

async function operator(process, team) {
  const { world, store, observer } = process;
  const { random, runtime } = world;
  const seen = [];
  const sweep = team.sweeps ? runtime.sweeperOf(store) : async () => {};
  const sign = async (request, act) => {
    const by = `request ${world.facts.length}`;
    world.facts.push(Object.assign(request, { type: 'request', process: process.id, by }));
    await act({ by, observer }).then(
      () => process.note('granted', { by }),
      (error) => noteError(process, error, { by }),
    );
  };
  const cancel = (runId) =>
    sign({ answer: 'cancel', runId }, (signature) => runtime.cancel(store, { runId, ...signature }));
  team.cancel = (runId) => process.after(0, () => void cancel(runId));
  const decide = (shown, hash = shown.hash) => {
    const answer = random.pick(ANSWERS);
    const how = answer === 'approve' ? 'approveShown' : answer.includes('happen') ? 'resolveShown' : 'rejectShown';
    const options = { happened: answer === 'happened', continue: answer === 'continue' };
    const named = { runId: shown.runId, approvalId: shown.id, hash, ...options };
    const { request, complete } = personFor(process, team.company, shown, answer);
    const act = async (attribution) => runtime[how](store, await complete({ ...named, ...attribution }));
    return sign(Object.assign(request, { answer, shown, hash }), act);
  };

  while ([...team.jobs.values()].some(({ done }) => !done)) {
    // On a shared beat, so that operators often decide at the same moment.
    const beatMs = world.timeMs < world.stormMs + 500 ? 100 : 400;
    await process.sleep(beatMs - (world.timeMs % beatMs));
    await sweep().catch((error) => noteError(process, error));
    if (team.company) await govern(process, team.company).catch((error) => noteError(process, error));
    const { approvals } = await runtime.listPending(store).catch(() => ({ approvals: [] }));
    for (const shown of approvals) {
      seen.push(shown);
      const { parentRunId } = [...team.jobs.values()].find(({ runId }) => runId === shown.runId) ?? {};
      if (parentRunId && world.fault(['parent_cancelled'], 0.3)) await cancel(parentRunId);
      if (world.fault(['slow_operator'], 0.1)) await process.sleep(random.below(2 * LEASE_MS));
      await decide(shown, world.fault(['wrong_hash'], 0.03) && '0'.repeat(64));
    }
    // A forged approval is on no list, and has woken nobody.
    for (const id of team.company?.forged ?? []) {
      const [[runId] = []] = await world.database.query(STILL_FORGED, [id]);
      const shown = runId && (await runtime.getApproval(store, runId, id).catch(() => {}));
      if (shown) await decide(shown);
    }
    if (seen.length > 0 && world.fault(['replayed_decision'], 0.1)) await decide(random.pick(seen));
    const { runId } = random.pick([...team.jobs.values()]);
    if (runId && world.fault(['cancellation'], 0.03)) await cancel(runId);
    // Nothing else can end a run whose stored call was altered.
    if (team.altered.length > 0 && world.timeMs > world.stormMs) for (const id of team.altered) await cancel(id);
  }
  // A tool that outlives its cancelled run can still start a child, which may need an operator.
  team.offDuty.push(() => process.after(0, () => void operator(process, team)));
}

/** Faults that come at any moment, not only at a read or a commit. */
function weather(world, team) {
  const { random } = world;
  const act = async () => {
    const process = random.pick(world.processes.filter(({ dead }) => !dead));
    process?.suffer(world.fault(['crash', 'freeze', 'stop'], 0.03, process));
    team.mayRedeploy(0.02);
    const jump = world.fault(['clock_forward', 'clock_back'], 0.03);
    if (jump) world.jumpClock(random.below(3 * LEASE_MS) * (jump === 'clock_back' ? -1 : 1));
    if (team.company) await meddle(world, team.company);
    if (!world.strikes('tampering', 0.02)) return;
    for (const [runId] of await world.database.query(TAMPER)) {
      world.note('fault', { kind: 'tampering', runId });
      team.altered.push(runId);
    }
  };
  for (let atMs = random.below(100); atMs < world.stormMs; atMs += random.below(200)) world.after(atMs, act);
}

/** Gives the function that runs the schedule of a seed, and judges it. Schedules share nothing but compiled code. */
export async function simulator(runtime) {
  let world;
  const database = await runtime.openSqlite(':memory:', 'create', { now: () => world.now() }, 0);
  const releases = toolReleases(runtime);
  const onRejection = (error) => world.note('error', { code: 'unhandled_rejection', message: error?.stack });

  return async (seed) => {
    for (const table of TABLES) await database.query(`DELETE FROM ${table} RETURNING 1`);
    world = new World(runtime, database, seed);
    const { random } = world;
    const team = {
      jobs: new Map(),
      workers: [],
      runners: [],
      anyRunner: () => random.pick(team.runners.filter(({ process }) => !process.dead)),
      sweeps: random.chance(0.3),
      offDuty: [],
      /** Has an operator cancel the run now. */
      cancel() {},
      altered: [],
      gateLimits: expiries(random),
      company: random.chance(0.4) ? companyOf(world) : undefined,
      release: releases[0],
      /** Kills every worker, to come back with other tools. */
      mayRedeploy(odds) {
        if (!world.strikes('redeployment', odds)) return;
        team.release = random.pick(releases);
        for (const { process } of team.workers.splice(0).filter(({ process }) => !process.dead)) {
          process.note('fault', { kind: 'redeployment' });
          process.suffer('crash');
        }
      },
      add(job) {
        job.senders = new Set();
        job.limits ??= team.gateLimits;
        team.jobs.set(job.key, job);
        world.note('job', { key: job.key, limits: job.limits });
        for (const { take } of team.workers) take(job);
        for (const recall of team.offDuty.splice(0)) recall();
      },
    };
    team.add(random.pick([driverJob, driverJob, driverJob, proxyJob])(random, 'first'));
    for (let n = random.pick([1, 1, 1, 2]); n > 0; n--)
      team.add(random.pick([gateJob, permitJob, permitJob, driverJob])(random, `job${n}`));
    const tool = random.pick(['pay', 'pay', 'put', 'ship']);
    for (let n = team.company ? 2 + random.below(3) : 0; n > 0; n--) {
      const job = likeJob(random, `like${n}`, tool);
      // They come in two waves, so that those of the second race for what the first has left.
      world.after(n > 1 ? 320 + random.below(10) : 0, () => team.add(job));
    }
    const startRunner = (process) =>
      runner(process, runtime.createGate(optionsOf(process, team, releases).common), team, noteError);
    if (team.company || [...team.jobs.values()].some(({ kind }) => kind === 'permit')) {
      for (let n = 2; n > 0; n--) new Process(world, startRunner);
    }
    for (let n = random.pick([2, 2, 3]); n > 0; n--) new Process(world, (process) => worker(process, team, releases));
    for (let n = 2; n > 0; n--) new Process(world, (process) => operator(process, team));
    weather(world, team);

    process.on('unhandledRejection', onRejection);
    await world.run();
    process.off('unhandledRejection', onRejection);
    return { facts: world.facts, ...(await check(world.facts, database.query)) };
  };
}
