// The user's side of the runtime: jobs, and the tools, policy, model and agent that serve them. Each notes what it saw.
import { rulesFor } from './company.mjs';
import { LEASE_MS } from './world.mjs';

const TIMEOUT_MS = 150;
/** Time enough for a few commits, and for trying them again. */
const THINKING_MS = 80;

/** Tools as successive releases of a program declare them. Made once, since compiling a schema is slow. */
export function toolReleases({ defineTool }) {
  const declare = (name, effect, { maxAmount = 100, ...options } = {}) => {
    const properties = { amount: { type: 'integer', maximum: maxAmount }, currency: { default: 'EUR' } };
    const input = { type: 'object', properties, required: ['amount'] };
    const tool = defineTool({ name, description: name, effect, input, sensitive: ['token'], execute() {}, ...options });
    const { idempotent = false } = options;
    return { tool, declared: { name, hash: tool.definition.hash, effect, idempotent, maxAmount } };
  };
  const release = (change) => [
    declare('look', 'read_only', { timeoutMs: TIMEOUT_MS, ...change }),
    declare('put', 'local_mutation', { timeoutMs: TIMEOUT_MS, idempotent: true, ...change }),
    declare('pay', 'remote_mutation', { timeoutMs: TIMEOUT_MS, ...change }),
    declare('ship', 'remote_mutation', change),
    declare('delegate', 'read_only'),
  ];
  const first = release({});
  const withoutPay = first.filter(({ tool }) => tool.name !== 'pay');
  return [first, release({ revision: '2' }), release({ maxAmount: 50 }), release({ idempotent: true }), withoutPay];
}

function newCall({ pick, below, chance }, tools) {
  const args = { amount: chance(0.04) ? 101 : 30 + below(70), rule: pick(['allow', 'allow', 'require_approval']) };
  if (chance(0.08)) args.rule = pick(['deny', 'deny', 'abort']);
  if (chance(0.1)) args.token = 'hunter2';
  // A secret where no schema expects it, in a call that will be refused.
  if (args.amount > 100) args.note = 'hunter2';
  if (chance(0.05)) args.memo = 'large '.repeat(200);
  return { kind: 'tool_call', tool: pick(tools), args };
}

function someLimits({ chance, pick }, choices) {
  const chosen = Object.entries(choices).filter(() => chance(0.15));
  return Object.fromEntries(chosen.map(([name, values]) => [name, pick(values)]));
}

const TOOLS = ['look', 'put', 'pay', 'pay', 'ship'];
export const expiries = (random) => someLimits(random, { approvalTtlMs: [150, 400], grantTtlMs: [70, 150] });

export const gateJob = (random, key) => ({ kind: 'gate', key, call: newCall(random, TOOLS) });

/** Calls of one tool, which then meet under one cap or one standing grant. */
export function likeJob(random, key, tool) {
  const call = newCall(random, [tool]);
  if (random.chance(0.6)) call.args.rule = 'require_approval';
  return { kind: random.pick(['gate', 'gate', 'permit']), key, call };
}

export const permitJob = (random, key) => ({ kind: 'permit', key, call: newCall(random, [...TOOLS, 'put']) });

export function proxyJob(random, key) {
  const call = newCall(random, ['pay', 'ship']);
  const [replayMs, pauseMs] = [random.pick([Infinity, Infinity, 50]), random.pick([8, 2 * LEASE_MS])];
  return { kind: 'proxy', key, call, resends: 1 + random.below(5), replayMs, pauseMs };
}

export function driverJob(random, key, parentRunId) {
  const { below, chance, pick } = random;
  const script = [];
  const repeats = chance(0.12);
  for (let left = parentRunId ? below(2) : repeats ? 4 : 1 + below(3); left > 0; left--) {
    const call = newCall(random, parentRunId ? TOOLS : [...TOOLS, 'look', 'delegate']);
    script.push(repeats ? (script[0] ?? call) : chance(0.05) ? { kind: 'retry', message: 'malformed' } : call);
  }
  script.push(chance(0.9) ? { kind: 'complete', result: key } : { kind: 'fail', message: 'gave up' });
  const limits = {
    maxFailures: pick([2, 5]),
    maxRepeats: pick([2, 3]),
    ...expiries(random),
    ...someLimits(random, {
      maxSteps: [1, 2, 3],
      maxModelCalls: [1, 2, 4],
      maxTokens: [60, 150],
      maxCostUsd: [0.1, 0.25],
      maxActiveMs: [30, 200, 500],
    }),
  };
  const modelCalls = pick([0, 1, 1, 2]);
  return { kind: 'driver', key, parentRunId, script, limits, modelCalls, ignoresErrors: chance(0.4) };
}

async function delegate({ world, store }, team, { idempotencyKey, runId }) {
  const childId = world.runtime.runIdFor('default', idempotencyKey);
  if (world.fault(['parent_cancelled'], 0.1)) team.cancel(runId);
  if (!team.jobs.has(idempotencyKey)) team.add(driverJob(world.random, idempotencyKey, runId));
  const child = await store.read.run(childId);
  return child?.run.finishedAt ? child.run.status : world.runtime.waitForRun(childId);
}

async function act(process, team, { signal }) {
  const { world } = process;
  const { random } = world;
  const fault = world.fault(['slow_tool', 'unknown_outcome', 'tool_error'], 0.2);
  process.after(0, () => team.mayRedeploy(0.06));
  const slowMs = TIMEOUT_MS + random.below(random.pick([10, 100, 2 * LEASE_MS, 5 * LEASE_MS]));
  await process.sleep(fault === 'slow_tool' ? slowMs : random.below(10));
  if (fault === 'unknown_outcome') throw new world.runtime.UnknownOutcomeError();
  if (fault === 'tool_error' || (signal.aborted && random.chance(0.3))) throw new Error('it broke');
  return random.pick(['same', 'same', 'same', 'other']);
}

/** A tool's code, wherever it runs. `context.token` is there when another process got the permit. */
export async function carryOut(process, team, declared, args, context) {
  const { runId, idempotencyKey: key, capability, signal, token } = context;
  const effect = process.world.facts.length;
  process.note('effect', { runId, key, tool: declared, args, capability, token });
  try {
    const result = await (declared.name === 'delegate' ? delegate : act)(process, team, context);
    if (typeof result === 'string') process.note('outcome', { effect, status: 'done', result });
    return result;
  } catch (error) {
    const unknown = signal.aborted || error.code === 'unknown_outcome';
    process.note('outcome', { effect, status: unknown ? 'unknown' : 'failed' });
    throw error;
  }
}

export function toolsOf(process, release, team) {
  return release.map(({ tool, declared }) => ({
    ...tool,
    code: { execute: (args, context) => carryOut(process, team, declared, args, context) },
  }));
}

export function policyOf(process, release, company) {
  const { world } = process;
  return async ({ tool, args, context }, run) => {
    const fault = world.fault(['policy_throws', 'policy_silent', 'policy_flips', 'policy_rewords'], 0.03);
    const said = fault === 'policy_flips' ? world.random.pick(['allow', 'deny', 'require_approval']) : args.rule;
    const ruled = { outcome: said, ...(said === 'require_approval' && rulesFor(company, args)) };
    const { outcome, quorum, grantable } = world.runtime.withEarlierDoubt(ruled, context);
    // A member named `token` is masked wherever it is shown, so the two payees look alike there.
    const capability = { upTo: args.amount, ...(args.amount % 2 && { token: 'one payee' }) };
    const terms = { capability, presentation: { title: tool.name } };
    if (fault === 'policy_rewords') {
      const changed = { changed: true };
      const payee = { ...capability, token: 'another payee' };
      Object.assign(
        terms,
        world.random.pick([{ capability: changed }, { presentation: changed }, { capability: payee }]),
      );
    }
    const decision =
      fault === 'policy_throws' || fault === 'policy_silent' ? undefined : { outcome, quorum, grantable, ...terms };
    const { declared } = release.find((each) => each.tool.name === tool.name);
    // The reason goes on the log, and so tells the checker which verdict an event came from.
    const reason = `verdict ${world.facts.length}`;
    process.note('verdict', { runId: run.id, tool: declared, args, decision, reason });
    if (world.random.chance(0.2)) await process.sleep(world.random.below(40));
    if (fault === 'policy_throws') throw new Error('no rules');
    return decision && { ...decision, reason };
  };
}

export function modelOf(process) {
  const { world } = process;
  return {
    name: 'simulated',
    price: { input: 1000, output: 2000 },
    async generate({ options, maxOutputTokens }) {
      process.note('dispatch', { runId: options.runId, maxOutputTokens });
      const fault = world.fault(['slow_model', 'model_busy', 'model_breaks'], 0.03);
      await process.sleep(world.random.below(fault === 'slow_model' ? 2 * LEASE_MS : 10));
      if (fault === 'model_busy') throw new world.runtime.ModelError('busy', { retryable: true, retryAfterMs: 20 });
      if (fault === 'model_breaks') throw new Error('connection reset');
      return { text: 'ok', usage: { inputTokens: 5, outputTokens: world.random.below(maxOutputTokens + 1) } };
    },
  };
}

export function agentOf(process, team) {
  return {
    async decide({ run, steps, model }) {
      const { script, modelCalls, ignoresErrors } = team.jobs.get(run.goal);
      const sight = process.world.facts.length;
      process.note('saw', { runId: run.id, steps: steps.map(({ status, result }) => ({ status, result })) });
      if (process.world.fault(['slow_agent'], 0.15)) {
        await process.sleep(THINKING_MS);
        process.note('thought', { runId: run.id, sight });
      }
      const request = { messages: [{ role: 'user', content: 'go' }], maxOutputTokens: 40, options: { runId: run.id } };
      const calls = Array.from({ length: modelCalls }, () => model.generate(request));
      await (ignoresErrors ? Promise.allSettled(calls) : Promise.all(calls));
      return structuredClone(script[steps.length]);
    },
  };
}
