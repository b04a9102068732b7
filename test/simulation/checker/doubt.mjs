// G4's last word: doubt ends only when an attempt reports success, when the only attempt reports its outcome, or by a
// person's decision about that very call. It is held across a step's attempts, a run's steps and a call's keys.
const FIRST_BACKOFF_MS = 1000;

const isChange = ({ verdict }) => verdict.tool.effect !== 'read_only';
const changesOf = (step) => step.attempts.filter((attempt) => isChange(attempt) && !attempt.withdrawn);

/** Whether a side effect of this step may have happened, for all that the log says. */
const isInDoubt = (step) => step !== undefined && changesOf(step).length > 0 && !step.isSettled;

export function doubtRules({ must, reach, requests }) {
  /** The runs of the one call that the host sends without an id, oldest first. */
  const generations = [];
  const replayMs = new Map();
  const stepsByApproval = new Map();
  let clockMoved = false;

  function mustBeAPersonsWord(step, how) {
    if (!isInDoubt(step)) return;
    must(step.isDecided, 'G4', `${how} while a side effect was in doubt`);
    reach('a person ended a step in doubt');
  }

  return {
    fault({ kind, approvalIds = [] }) {
      clockMoved ||= kind.startsWith('clock');
      // Whoever writes the database can hide a question (docs/security.md). It is asked again once it is reopened.
      for (const step of approvalIds.map((id) => stepsByApproval.get(id))) {
        if (step.asksAboutDoubt) reach('a forged row hid a question about doubt');
        step.asksAboutDoubt = false;
      }
    },
    key: (fact) => replayMs.set(fact.key, fact.replayMs),

    'step.tool_finished'({ data }, run, step) {
      if (data.superseded) {
        if (data.status === 'failed' && !step.end && isInDoubt(step)) reach('a later error leaves doubt standing');
        return;
      }
      const changes = changesOf(step);
      const isOnly = changes.length === 1 && changes[0].number === data.attempt;
      must(changes.length === 0 || data.status === 'done' || isOnly, 'G4', "a later attempt's error ended doubt");
      if (data.attempt < changes.at(-1)?.number) reach("an earlier attempt's success settles its step");
      step.isSettled = true;
    },
    'approval.decided'({ data }, run, step) {
      step.asksAboutDoubt = false;
      step.isDecided = data.status !== 'approved';
      step.isSettled = data.status === 'resolved';
    },
    'approval.voided': ({ data }, run, step) => (step.asksAboutDoubt &&= data.cause === 'operator_cancelled'),
    'approval.expired': (event, run, step) => must(!isInDoubt(step), 'G4', 'a question about doubt expired'),
    'step.ended': (event, run, step) => mustBeAPersonsWord(step, 'a step ended'),
    'approval.requested'({ data }, run, step) {
      stepsByApproval.set(data.approval_id, step);
      step.asksAboutDoubt = isInDoubt(step);
    },
    'approval.reopened': (event, run, step) => (step.asksAboutDoubt = isInDoubt(step)),
    'run.finished'({ data, runId }, run) {
      const step = run.steps.at(-1);
      const request = requests.get(data.by);
      // Cancelling a run also stops what its descendants are doing, but does not answer their questions.
      if (step && request?.answer === 'cancel' && (request.runId === runId || !step.asksAboutDoubt)) {
        step.isDecided = true;
      }
      mustBeAPersonsWord(step, `a run ended with ${data.reason}`);
    },
    'step.decided': (event, run) => mustBeAPersonsWord(run.steps.at(-2), 'the agent went on'),

    'run.resumed': ({ commit }, run) => (run.resumedIn = commit),
    'step.interrupted'({ at, commit }, run, step) {
      // After a lapse, the lease's lifetime was the pause.
      if (run.resumedIn !== commit) step.attempts.at(-1).interruptedAt = at;
    },

    'run.started'({ data }, run) {
      if (data.scope !== 'proxy') return;
      const before = generations.at(-1);
      must(!before || before.end, 'G4', 'one call was open under two keys');
      const last = before?.steps[0];
      // As the proxy chose the key: a late report can still settle the earlier run afterwards.
      run.follows = before && (isInDoubt(last) ? last : last.attempts.length === 0 && before.follows);
      run.repeats = last?.end?.status === 'done' && before.end.status === 'COMPLETED' && last;
      generations.push(run);
      if (before) reach('the same call under a new key');
    },

    'step.tool_started'({ data, at }, run, step) {
      const attempt = step.attempts.at(-1);
      const earlier = changesOf(step).at(-2);
      if (earlier?.interruptedAt !== undefined && !attempt.isRerun && !clockMoved) {
        must(at - earlier.interruptedAt >= FIRST_BACKOFF_MS, 'G4', 'an idempotent change was retried with no pause');
        reach('retry after a pause');
      }
      if (data.attempt > 1 || !isChange(attempt)) return;
      if (isInDoubt(run.follows || undefined)) {
        must(data.approval_id, 'G4', 'a call that is in doubt ran again under a new key, with nobody asked');
        reach('a new key waits for a person');
      }
      if (run.repeats && replayMs.get(run.key) === Infinity) {
        const isSameTool = run.repeats.toolHash === run.firstToolHash;
        must(!isSameTool, 'G4', 'a call that was done ran again under a new key');
      }
    },
    'step.policy'({ data }, run, step) {
      run.firstToolHash ??= data.tool_hash;
      step.toolHash = data.tool_hash;
    },
  };
}
