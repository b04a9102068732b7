// G8: no limit is passed, and no run is ended for a limit that it did not reach.
const WORK = new Set(['step.decided', 'step.tool_started', 'model.reserved']);
const amounts = (data) => [1, data.input_tokens + data.output_tokens, data.cost_usd];
const SPENDING = ['maxModelCalls', 'maxTokens', 'maxCostUsd'];
const DUST = 1e-6;

const failuresInARow = (steps) => steps.length - 1 - steps.findLastIndex(({ end }) => end?.status === 'done');

/** How often the last step's call gave its result, since another call changed something. */
function repeats(steps) {
  const print = ({ tool, args, end }) => JSON.stringify([tool, args, end?.value]);
  let count = 0;
  for (const step of steps.toReversed()) {
    if (step.end?.status !== 'done') continue;
    if (print(step) === print(steps.at(-1))) count++;
    else if (step.tool !== 'look' && step.tool !== 'delegate') break;
  }
  return count;
}

export function limitRules({ must, reach, runs, query }) {
  const calls = new Map();
  const charge = (run, added, sign) => {
    for (const account of [run.spent, run.root.familySpent]) added.forEach((n, index) => (account[index] += sign * n));
  };
  return {
    'run.started'({ at }, run) {
      Object.assign(run, { spent: [0, 0, 0], familySpent: [0, 0, 0], unsent: [], activeMs: 0, countedTo: at });
      if (run.root !== run) reach('child run');
    },
    'run.resumed': ({ at }, run) => (run.countedTo = at),
    event({ type, at }, run) {
      if (!WORK.has(type)) return;
      run.activeMs += Math.max(0, at - run.countedTo);
      run.countedTo = at;
    },
    'step.decided'(event, run) {
      const { maxSteps = 100, maxFailures, maxRepeats, maxActiveMs = Infinity } = run.limits;
      const earlier = run.steps.slice(0, -1);
      if (run.kind === 'gate') return must(earlier.length === 0, 'G3', "a gate's call was made twice");
      must(
        earlier.every(({ end }) => end),
        'G7',
        'a step began before the last had ended',
      );
      must(run.steps.length <= maxSteps, 'G8', 'a run passed maxSteps');
      must(failuresInARow(earlier) < maxFailures, 'G8', 'a run passed maxFailures');
      must(run.altered || repeats(earlier) < maxRepeats, 'G8', 'a run passed maxRepeats');
      must(!run.outOfTime, 'G8', 'a run passed maxActiveMs');
      run.outOfTime = run.activeMs >= maxActiveMs;
    },
    fault: ({ kind }, run) => kind === 'tampering' && (run.altered = true),
    'model.reserved'({ data, process }, run) {
      calls.set(data.call_id, amounts(data));
      charge(run, amounts(data), 1);
      run.unsent.push({ process, outputTokens: data.output_tokens });
      SPENDING.forEach((name, index) => {
        must(!(run.spent[index] > run.limits[name] + DUST), 'G8', `a run passed ${name}`);
        must(!(run.root.familySpent[index] > run.root.limits[name] + DUST), 'G8', `a family passed ${name}`);
      });
    },
    dispatch({ process, maxOutputTokens }, run) {
      const index = run.unsent.findLastIndex(
        (each) => each.process === process && each.outputTokens >= maxOutputTokens,
      );
      must(index >= 0, 'G8', 'a model call was sent with no reservation on disk that covers it');
      run.unsent.splice(index, 1);
      reach('model call');
    },
    'model.settled'({ data }, run) {
      must(calls.has(data.call_id), 'G8', 'a model call was settled twice');
      charge(run, calls.get(data.call_id), -1);
      charge(run, amounts(data), 1);
      calls.delete(data.call_id);
    },
    'run.finished'({ data: { reason } }, { limits, root, steps }) {
      const either = (name) => name in limits || name in root.limits;
      const justified = {
        limit_steps: steps.length >= limits.maxSteps,
        repeated_failures: failuresInARow(steps) >= limits.maxFailures,
        loop_detected: steps.length >= limits.maxRepeats,
        limit_active_time: 'maxActiveMs' in limits,
        limit_model_calls: either('maxModelCalls'),
        limit_tokens: either('maxTokens'),
        limit_cost: either('maxCostUsd'),
        // The simulated agent throws only what the runtime threw at it.
        agent_error: false,
      };
      must(justified[reason] ?? true, 'G8', `a run ended with ${reason} for no cause`);
      reach(`run ended: ${reason}`);
    },
    async end() {
      if (calls.size > 0) reach('reservation never settled');
      const columns = 'model_calls, input_tokens + output_tokens, cost_usd';
      const sql = `SELECT id, 'spent', ${columns} FROM runs UNION ALL SELECT root_run_id, 'familySpent', ${columns} FROM budgets`;
      for (const [id, account, ...stored] of await query(sql)) {
        const agrees = runs.get(id)[account].every((amount, index) => Math.abs(amount - stored[index]) < DUST);
        must(agrees, 'G8', 'the stored spending disagrees with the log');
      }
    },
  };
}
