// G1 to G4 as the log shows them: no attempt starts without a fresh verdict and, where one is needed, a grant for it.
import { isDeepStrictEqual as same } from 'node:util';

const RECORDED = { approve: 'approved', reject: 'rejected', continue: 'rejected' };
const isLive = (approval) => approval?.status === 'pending' || (approval?.status === 'approved' && !approval.spent);

/** A step's attempts, but for those that were withdrawn before they started. */
const madeIn = (step) => step.attempts.filter(({ withdrawn }) => !withdrawn);

export function approvalRules({ must, reach, requests }) {
  const approvals = new Map();
  const verdicts = new Map();

  /** The verdict that this very commit recorded for the step. */
  const verdictIn = ({ commit }, { judged }) => (judged?.commit === commit ? judged.verdict : undefined);

  /** An approval that was asked for with no policy at hand goes by the terms that the step had been approved on. */
  function covers(grant, step, decision) {
    if (!grant.isUnattended) return same(grant.verdict?.decision, decision);
    const { outcome, kind } = grant.shown.capability.verdict;
    const wasApproved = step.attempts.some((attempt) => attempt.shown && same(attempt.verdict.decision, decision));
    return outcome === decision.outcome && (kind === undefined ? outcome === 'allow' : wasApproved);
  }

  function spend(grant, { at }, { limits }, step, verdict) {
    must(grant?.step === step && grant.status === 'approved', 'G1', 'a call started without the approval it needs');
    must(grant.verdict?.tool.hash === verdict.tool.hash, 'G2', 'the tool changed after it was approved');
    must(covers(grant, step, verdict.decision), 'G2', 'the verdict changed after it was approved');
    must(at - grant.decidedAt < (limits.grantTtlMs ?? Infinity), 'G8', 'an expired grant was spent');
    reach(grant.spent ? 'grant covers a safe retry' : 'grant spent');
    grant.spent = true;
  }

  return {
    verdict: (fact) => verdicts.set(fact.reason, fact),
    'step.policy'({ data, commit, process, runId }, run, step) {
      const verdict = verdicts.get(data.reason);
      verdicts.delete(data.reason);
      const isFresh = verdict?.process === process && verdict.runId === runId;
      step.judged = { commit, verdict: isFresh ? verdict : undefined };
    },
    'approval.requested'(event, run, step) {
      must(!isLive(step.approval), 'G3', 'a step has two live approvals');
      const { approval_id: id, kind, hash, presentation, unattended: isUnattended } = event.data;
      const warns = kind === 'interrupted_side_effect' && /still be running/.test(presentation.warning);
      const verdict = isUnattended ? step.attempts.at(-1).verdict : verdictIn(event, step);
      const warnsOf = warns && madeIn(step).at(-1);
      step.approval = { step, hash, verdict, isUnattended, status: 'pending', at: event.at, warnsOf };
      approvals.set(id, step.approval);
      reach(warns ? 'interrupted side effect' : 'approval requested');
      if (isUnattended) reach('doubt noticed with no owner');
    },
    'approval.decided'({ data, at }, run, step) {
      const approval = approvals.get(data.approval_id);
      const request = requests.get(data.by);
      must(approval.status === 'pending', 'G3', `an approval was decided when already ${approval.status}`);
      must(request.hash === approval.hash, 'G2', 'a decision was recorded for a hash that was not shown');
      must(request.shown.args.amount === step.args.amount, 'G2', 'a call was decided after it was altered');
      must(data.status === (RECORDED[request.answer] ?? 'resolved'), 'G5', 'another answer was recorded than given');
      const ttlMs = approval.warnsOf ? Infinity : (run.limits.approvalTtlMs ?? Infinity);
      must(at - approval.at < ttlMs, 'G8', 'an expired approval was decided');
      Object.assign(approval, { status: data.status, decidedAt: at, shown: request.shown });
      request.recorded = true;
      reach(`approval ${data.status}`);
    },
    'approval.voided'({ data }) {
      approvals.get(data.approval_id).status = 'voided';
      reach(`approval voided: ${/changed|expired|late/.test(data.cause) ? data.cause : 'run ended'}`);
    },
    'approval.expired'({ data, at }, run) {
      const approval = approvals.get(data.approval_id);
      must(at - approval.at >= run.limits.approvalTtlMs, 'G8', 'an approval expired early');
      approval.status = 'expired';
    },
    'step.tool_started'(event, run, step) {
      must(!step.end && !run.end, 'G4', 'a call started after its step or run had ended');
      const verdict = verdictIn(event, step);
      const outcome = verdict?.decision?.outcome;
      must(outcome === 'allow' || outcome === 'require_approval', 'G1', `a call started on the verdict ${outcome}`);

      const earlier = madeIn(step).at(-1);
      const tool = earlier?.verdict.tool;
      const safe = tool?.effect === 'read_only' || (tool?.idempotent && tool.hash === verdict.tool.hash);
      const grant = approvals.get(event.data.approval_id);
      // A person let an attempt be made, and it never was. This one takes its place.
      const { withdrawn, isRerun: wasRerun } = step.attempts.at(-1) ?? {};
      const isRerun = Boolean(earlier) && (grant?.warnsOf === earlier || Boolean(withdrawn && wasRerun));
      if (!safe && grant?.spent) must(withdrawn, 'G3', 'an approval was spent twice');
      if (earlier && !safe) must(isRerun, 'G4', 'a side effect was repeated unasked');
      if (earlier && !earlier.waited) reach(safe ? 'safe call retried' : 'side effect run again on approval');
      if (grant || outcome !== 'allow') spend(grant, event, run, step, verdict);
      const { process, data } = event;
      step.attempts.push({ process, number: data.attempt, verdict, shown: grant?.shown, isRerun });
    },
    'run.waiting': (event, run, step) => (step.attempts.at(-1).waited = true),
    'step.tool_finished'({ data }, run, step) {
      if (data.observation && !data.superseded) must(!isLive(step.approval), 'G4', 'a late outcome left its approval');
    },
    'run.finished': (event, run) => must(!isLive(run.steps.at(-1)?.approval), 'G3', 'an approval outlived its run'),
  };
}
