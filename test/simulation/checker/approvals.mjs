// G1 to G4 as the log shows them: no attempt starts without a fresh verdict and, where one is needed, a grant for it.
import { isDeepStrictEqual as same } from 'node:util';

const RECORDED = { approve: 'approved', reject: 'rejected', continue: 'rejected' };
const isLive = (approval) => approval?.status === 'pending' || (approval?.status === 'approved' && !approval.spent);

/** A step's attempts, but for those that were withdrawn before they started. */
const madeIn = (step) => step.attempts.filter(({ withdrawn }) => !withdrawn);

export function approvalRules({ must, reach, requestOf }) {
  const approvals = new Map();
  const verdicts = new Map();
  /** The last verdict that each process got for each run. For an amended call, that is the one on the original. */
  const latest = new Map();

  /** The verdict that this very commit recorded for the step. */
  const verdictIn = ({ commit }, { judged }) => (judged?.commit === commit ? judged.verdict : undefined);

  /** An approval that was asked for with no policy at hand goes by the terms that the step had been approved on. */
  function covers(grant, step, decision) {
    const termsOf = ({ capability, presentation } = {}) => [capability, presentation];
    if (grant.amends) return same(termsOf(grant.verdict.decision), termsOf(step.judged.latest.decision));
    // An amended call waits whether it is allowed or not, so that makes no difference to its terms.
    const compared = step.amendedArgs ? termsOf : (whole) => whole;
    if (!grant.isUnattended) return same(compared(grant.verdict?.decision), compared(decision));
    const { outcome, kind } = grant.shown.capability.verdict;
    const wasApproved = step.attempts.some(
      (attempt) => attempt.shown && same(compared(attempt.verdict.decision), compared(decision)),
    );
    const outcomeNow = step.amendedArgs ? 'require_approval' : decision.outcome;
    return outcome === outcomeNow && (kind === undefined ? outcome === 'allow' : wasApproved);
  }

  function spend(grant, { at }, run, step, verdict) {
    // A forger may mark a row approved that its signers then really complete. G11's rule counts their signatures.
    if (grant?.status === 'pending' && grant.isForged && grant.votes) {
      Object.assign(grant, { status: 'approved', decidedAt: at });
      run.spentForgedRow = true;
      reach('a forged row was really signed');
    }
    must(grant?.step === step && grant.status === 'approved', 'G1', 'a call started without the approval it needs');
    must(grant.verdict?.tool.hash === verdict.tool.hash, 'G2', 'the tool changed after it was approved');
    must(covers(grant, step, verdict.decision), 'G2', 'the verdict changed after it was approved');
    must(at - grant.decidedAt < (run.limits.grantTtlMs ?? Infinity), 'G8', 'an expired grant was spent');
    reach(grant.spent ? 'grant covers a safe retry' : 'grant spent');
    grant.spent = true;
  }

  function takeAnswer({ data, at }, run, step) {
    const approval = approvals.get(data.approval_id);
    const request = requestOf(data);
    const { hash, args, shown } = request;
    const saw = { ...shown, args: args ?? shown.args };
    must(approval.status === 'pending', 'G3', `an approval was decided when already ${approval.status}`);
    must(
      hash === (args ? approval.amends : approval).hash,
      'G2',
      'a decision was recorded for a hash that was not shown',
    );
    must(saw.args.amount === (step.amendedArgs ?? step.args).amount, 'G2', 'a call was decided after it was altered');
    const ttlMs = approval.warnsOf ? Infinity : (run.limits.approvalTtlMs ?? Infinity);
    must(at - approval.at < ttlMs, 'G8', 'an expired approval was decided');
    approval.shown = saw;
    request.recorded = true;
  }

  return {
    fault({ approvalIds = [] }) {
      for (const id of approvalIds) approvals.get(id).isForged = true;
    },
    verdict(fact) {
      verdicts.set(fact.reason, fact);
      latest.set(`${fact.process} ${fact.runId}`, fact);
    },
    'step.policy'({ data, commit, process, runId }, run, step) {
      const [reason] = data.reason.split(';');
      const verdict = verdicts.get(reason);
      verdicts.delete(reason);
      const isFresh = verdict?.process === process && verdict.runId === runId;
      step.judged = { commit, verdict: isFresh ? verdict : undefined, latest: latest.get(`${process} ${runId}`) };
    },
    'approval.requested'(event, run, step) {
      must(!isLive(step.approval), 'G3', 'a step has two live approvals');
      const { approval_id: id, kind, hash, presentation, quorum, unattended: isUnattended } = event.data;
      const warns = kind === 'interrupted_side_effect' && /still be running/.test(presentation.warning);
      const amends = kind === 'amended_call' && step.approval;
      must(
        !amends || madeIn(step).every((each) => each.verdict.tool.effect === 'read_only'),
        'G4',
        'a call in doubt was amended',
      );
      const verdict = amends ? amends.verdict : isUnattended ? step.attempts.at(-1).verdict : verdictIn(event, step);
      const warnsOf = warns && madeIn(step).at(-1);
      step.approval = {
        step,
        hash,
        verdict,
        quorum,
        amends,
        isUnattended,
        status: 'pending',
        at: amends ? amends.at : event.at,
        warnsOf,
      };
      approvals.set(id, step.approval);
      reach(warns ? 'interrupted side effect' : 'approval requested');
      if (isUnattended) reach('doubt noticed with no owner');
    },
    'approval.signed': takeAnswer,
    'approval.decided'(event, run) {
      const { data, at } = event;
      const approval = approvals.get(data.approval_id);
      const request = requestOf(data);
      must(request || approval.amends, 'G11', 'an approval was decided by nobody');
      if (request) takeAnswer(event, run, approval.step);
      const asked = request ? (RECORDED[request.answer] ?? 'resolved') : 'approved';
      must(data.status === asked, 'G5', 'another answer was recorded than given');
      Object.assign(approval, { status: data.status, decidedAt: at });
      reach(`approval ${data.status}`);
    },
    'approval.reopened'({ data }) {
      const approval = approvals.get(data.approval_id);
      must(isLive(approval), 'G3', 'an approval was reopened after it was spent or ended');
      approval.status = 'pending';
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
      if (grant || (outcome !== 'allow' && !event.data.grant_id)) spend(grant, event, run, step, verdict);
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
