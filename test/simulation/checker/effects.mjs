// G1, G2 and G4 as the world saw them: what the tools were really called with, and what they really gave.
import { isDeepStrictEqual as same } from 'node:util';

export function effectRules({ must, reach, bodies, faultedSince, query }) {
  const attempts = new Map();
  const permits = new Map();
  const started = [];
  const numbered = (step, number) =>
    step.attempts.findLast((each) => each.number === number && !each.waited && !each.withdrawn);
  return {
    'step.tool_started': ({ commit }, run, step) => started.push([step.attempts.at(-1), commit.position]),
    permit({ process, token }, run) {
      const attempt = run?.steps[0].attempts.findLast((each) => each.process === process);
      must(attempt && !attempt.isHandedOut, 'G4', 'a permit was given with no intent of its own on disk');
      permits.set(token, Object.assign(attempt, { isHandedOut: true }));
    },
    'step.not_started'({ data }, run, step) {
      const attempt = numbered(step, data.attempt);
      must(attempt && !attempt.ran, 'G4', 'an attempt that ran was recorded as not started');
      Object.assign(attempt, { isUnused: true, withdrawn: !data.superseded });
      reach('attempt withdrawn');
    },
    effect({ process, key, tool, args, capability, token, position }, run) {
      const step = run?.steps.find(({ id }) => id === key);
      const attempt = token ? permits.get(token) : step?.attempts.findLast((each) => each.process === process);
      must(
        step && attempt && !attempt.ran && !attempt.withdrawn,
        'G4',
        'a tool ran with no intent on disk under its idempotency key',
      );
      const { verdict, shown } = attempt;
      must(args.amount <= tool.maxAmount && args.currency, 'G1', 'a tool ran with arguments outside its schema');
      must(verdict.tool.hash === tool.hash && same(verdict.args, args), 'G2', 'the policy saw another call than ran');
      must(same(verdict.decision.capability, capability), 'G2', 'the tool got another capability than was granted');
      must(Object.isFrozen(args), 'G2', 'the arguments were not frozen');
      must(
        step.tool === tool.name && (step.amendedArgs ?? step.args).amount === args.amount,
        'G2',
        'the log names another call than ran',
      );
      must(args.token === undefined || args.token === 'hunter2', 'G2', 'a sensitive field did not reach the tool');
      const masked = args.token ? { ...args, token: '[sensitive]' } : args;
      must(!shown || same(shown.args, masked), 'G2', 'the approver saw another call than ran');
      attempts.set(position, Object.assign(attempt, { ran: true, ranIn: process, position }));
      reach(token ? 'tool ran elsewhere' : 'tool ran');
    },
    outcome: (fact) => (attempts.get(fact.effect).outcome = fact),
    'step.tool_finished'({ data }, run, step) {
      const attempt = numbered(step, data.attempt);
      must(attempt?.ran, 'G4', 'an outcome was recorded for a call that never ran');
      // The runtime may give up on a read, which leaves nothing in doubt.
      if (data.observation === 'timeout')
        return must(attempt.verdict.tool.effect === 'read_only', 'G4', 'a side effect was given up on');
      must(data.status === attempt.outcome?.status, 'G4', `an outcome was recorded as ${data.status}, and was not`);
      if (data.status === 'done') must(bodies.get(data.output) === attempt.outcome.result, 'G5', 'a result was lost');
      must(!attempt.recorded, 'G5', 'an outcome was recorded twice');
      attempt.recorded = true;
      const isOnly = step.attempts.every((each) => each === attempt || each.withdrawn);
      const awaited = !step.end && (data.status === 'done' || isOnly);
      must(data.superseded ? !awaited : !step.end, 'G4', 'a late outcome was set aside, or replaced what stood');
      if (data.late) reach(data.superseded ? 'late outcome superseded' : 'late outcome ends its step');
    },
    async end() {
      for (const [{ process, ran, isHandedOut, isUnused }, position] of started) {
        const hadAHolder = ran || isHandedOut || isUnused || faultedSince(process, position);
        must(hadAHolder, 'G4', 'a healthy process started an attempt for nobody');
      }
      const rows = await query('SELECT permits_json FROM steps UNION ALL SELECT payload_json FROM events');
      const stored = permits.size > 0 ? rows.join() : '';
      for (const token of permits.keys()) must(!stored.includes(token.slice(-32)), 'G4', "a permit's token is stored");
      for (const { outcome, recorded, ranIn, position } of attempts.values()) {
        const owed = outcome && outcome.status !== 'unknown' && !faultedSince(ranIn, position);
        must(recorded || !owed, 'G4', 'a healthy process did not record an outcome');
      }
    },
  };
}
