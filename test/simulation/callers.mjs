// The two ways to a gate besides `call`: permits that are carried out by other processes, and the proxy's own keys.
import { LEASE_MS } from './world.mjs';
import { carryOut } from './workload.mjs';

export const PROXY = 'proxy';

const STILL_OUT = `SELECT 1 FROM steps WHERE run_id = ? AND status = 'executing' AND effect <> 'read_only'`;

/** Begins a call, and hands its permit to a runner. */
export async function beginElsewhere(process, gate, job, team, { release, signal }) {
  const { world } = process;
  // Its owner has gone for good, so only an operator or a sweep can find that the permit has lapsed.
  while (job.abandoned && (await world.database.query(STILL_OUT, [job.runId])).length > 0) await process.sleep(150);
  job.abandoned = false;

  const call = { key: job.key, tool: job.call.tool, args: job.call.args, signal };
  if (world.random.chance(0.15)) await gate.peek(call);
  const begun = await gate.begin(call);
  if (begun.status !== 'permitted') return begun;
  const { runId, permit } = begun;
  process.note('permit', { runId, token: permit.token });
  if (world.fault(['permit_lost'], 0.15)) Object.assign(job, { runId, abandoned: true });
  else {
    const { declared } = release.find(({ tool }) => tool.name === job.call.tool);
    team.anyRunner()?.use(runId, permit, declared);
  }
  return { runId, status: 'running' };
}

/** A process that has no call of its own. It runs what others were permitted, and reports. */
export function runner(process, gate, team, noteError) {
  const { world } = process;
  const { random } = world;

  async function report(runId, token, outcome) {
    for (;;) {
      try {
        const { status, result } = await gate.report(token, outcome);
        return process.note('answer', { runId, status, result });
      } catch (error) {
        noteError(process, error);
        if (error.code !== 'store_failed') return;
        await process.sleep(20);
      }
    }
  }

  async function attempt(runId, { token, args, capability, idempotencyKey }, declared) {
    if (world.fault(['permit_unused'], 0.1)) {
      await process.sleep(random.below(random.pick([10, 2 * LEASE_MS])));
      return { status: 'not_started' };
    }
    let stopRenewing;
    const renewLater = () =>
      (stopRenewing = process.after(random.pick([LEASE_MS / 3, LEASE_MS / 3, LEASE_MS + 10]), () => {
        renewLater();
        gate.renew(token).catch((error) => noteError(process, error));
      }));
    renewLater();
    const context = { runId, idempotencyKey, capability, token, signal: { aborted: false } };
    return carryOut(process, team, declared, args, context)
      .then(
        (result) => ({ status: 'done', result }),
        ({ code, message }) => ({ status: code === 'unknown_outcome' ? 'unknown' : 'failed', message }),
      )
      .finally(() => stopRenewing());
  }

  async function use(runId, permit, declared) {
    const outcome = await attempt(runId, permit, declared);
    if (world.fault(['report_repeated'], 0.2)) team.anyRunner()?.repeat(runId, permit.token, outcome);
    await report(runId, permit.token, outcome);
  }

  team.runners.push({
    process,
    use: (...parts) => process.after(random.below(10), () => void use(...parts)),
    repeat: (...parts) => process.after(random.below(2 * LEASE_MS), () => void report(...parts)),
  });
}

/** Sends a call as an MCP host does: with no id, and again when it does not like the answer. */
export async function sendAsHost(process, { gate, keys }, job, { known, signal }) {
  const { tool, args } = job.call;
  const { definition } = known.find((each) => each.tool.name === tool).tool;
  const { key, joins, context } = await keys.slotFor(definition, args, job.replayMs);
  if (joins) return gate.resume(joins.runId, { signal });
  process.note('key', { key, limits: job.limits, replayMs: job.replayMs });
  return gate.call({ key, scope: PROXY, tool, args, context, signal });
}
