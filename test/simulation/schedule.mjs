// One schedule: workers that race for every job, operators that race for every approval, and the faults between.
import { check } from './checker/index.mjs';
import { agentOf, driverJob, expiries, gateJob, modelOf, policyOf, toolReleases, toolsOf } from './workload.mjs';
import { LEASE_MS, Process, World } from './world.mjs';

const TABLES = ['events', 'runs', 'steps', 'approvals', 'bodies', 'budgets'];
const OPEN = ['WAITING_FOR_APPROVAL', 'WAITING_FOR_RUN', 'pending', 'running'];
const ANSWERS = [...Array(8).fill('approve'), 'reject', 'continue', 'happened', 'did_not_happen'];
const TAMPER = `UPDATE steps SET args_json = json_set(args_json, '$.value.amount', -1)
  WHERE status = 'awaiting_approval' RETURNING run_id`;

const noteError = (process, error, more) =>
  process.note('error', { code: error.code, message: error.code ? error.message : error.stack, ...more });

function worker(process, team, releases) {
  const { world, store, observer } = process;
  const { random, runtime } = world;
  const release = world.fault(['odd_release'], 0.1) ? random.pick(releases) : team.release;
  const tools = toolsOf(process, release, team);
  const common = { store, tools, policy: policyOf(process, release), observer, leaseTtlMs: LEASE_MS };
  const parts = { ...common, agent: agentOf(team), model: modelOf(process) };
  const driver = runtime.createDriver(parts);
  const gate = runtime.createGate({ ...common, limits: team.gateLimits });

  async function turn(job) {
    const { key, call, limits, parentRunId } = job;
    const { signal } = process.stopper;
    if (job.runId && world.fault(['wrong_owner'], 0.02)) {
      process.note('intrusion', { runId: job.runId });
      await runtime.createDriver({ ...parts, name: 'intruder' }).resume(job.runId);
    }
    process.note('turn', { key });
    const answer = await (job.kind === 'gate'
      ? gate.call({ key, tool: call.tool, args: call.args, signal })
      : driver.start(key, { ...limits, key, parentRunId, signal }));
    job.runId = answer.runId ?? answer.id;
    process.note('answer', { runId: job.runId, status: answer.status, result: answer.result });
    if (OPEN.includes(answer.status)) await driver.wait(job.runId);
    else job.done = true;
  }

  async function serve(job) {
    while (!job.done) {
      await turn(job).catch(async (error) => {
        noteError(process, error);
        if (error.code === 'run_leased') await driver.wait(runtime.runIdFor('default', job.key)).catch(() => {});
        else await process.sleep(40);
      });
      if (!job.done) await process.sleep(random.below(8));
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
  const sign = async (request, act) => {
    const by = `request ${world.facts.length}`;
    process.note('request', { by, ...request });
    await act({ by, observer }).then(
      () => process.note('granted', { by }),
      (error) => noteError(process, error, { by }),
    );
  };
  const cancel = (runId) => sign({ answer: 'cancel' }, (signature) => runtime.cancel(store, { runId, ...signature }));
  const decide = (shown, hash = shown.hash) => {
    const answer = random.pick(ANSWERS);
    const how = answer === 'approve' ? 'approveShown' : answer.includes('happen') ? 'resolveShown' : 'rejectShown';
    const options = { happened: answer === 'happened', continue: answer === 'continue' };
    const named = { runId: shown.runId, approvalId: shown.id, hash, ...options };
    return sign({ answer, shown, hash }, (signature) => runtime[how](store, { ...named, ...signature }));
  };

  while ([...team.jobs.values()].some(({ done }) => !done)) {
    // On a shared beat, so that operators often decide at the same moment.
    await process.sleep(100 - (world.timeMs % 100));
    const { approvals } = await runtime.listPending(store).catch(() => ({ approvals: [] }));
    for (const shown of approvals) {
      seen.push(shown);
      if (world.fault(['slow_operator'], 0.1)) await process.sleep(random.below(2 * LEASE_MS));
      await decide(shown, world.fault(['wrong_hash'], 0.03) && '0'.repeat(64));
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
      offDuty: [],
      altered: [],
      gateLimits: expiries(random),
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
        team.jobs.set(job.key, job);
        world.note('job', { key: job.key, limits: job.limits ?? team.gateLimits });
        for (const { take } of team.workers) take(job);
        for (const recall of team.offDuty.splice(0)) recall();
      },
    };
    team.add(driverJob(random, 'first'));
    for (let n = random.pick([1, 1, 1, 2]); n > 0; n--)
      team.add(random.pick([gateJob, gateJob, driverJob])(random, `job${n}`));
    for (let n = random.pick([2, 2, 3]); n > 0; n--) new Process(world, (process) => worker(process, team, releases));
    for (let n = 2; n > 0; n--) new Process(world, (process) => operator(process, team));
    weather(world, team);

    process.on('unhandledRejection', onRejection);
    await world.run();
    process.off('unhandledRejection', onRejection);
    return { facts: world.facts, ...(await check(world.facts, database.query)) };
  };
}
