// G11: with an approvers file, nothing runs or is resolved without enough people who really signed that very thing.
// Standing grants and amendments are held to their terms, with or without the file.
import { isDeepStrictEqual as same } from 'node:util';

export function authorityRules({ must, reach, requestOf }) {
  /** Each version of the file, with its position among the facts. */
  const files = [];
  const grants = new Map();

  /** A process reads the file after it has its verdict, so any version from then on may be the one that it saw. */
  function hasQuorum(votes, { count = 1, role } = {}, sincePosition) {
    const first = files.findLastIndex(({ position }) => position <= sincePosition);
    const names = [...new Set(votes.map(({ name }) => name))];
    const countsIn = (people) => names.filter((name) => people[name] && (!role || people[name].includes(role)));
    return files.slice(Math.max(0, first)).some(({ people }) => countsIn(people).length >= count);
  }

  function vote({ data }, run, step) {
    const request = requestOf(data);
    // Where the owner finds that an amended call has signatures enough, nobody has decided anything.
    if (!request || files.length === 0 || data.status === 'rejected') return;
    must(request.name === data.by, 'G11', 'a decision was taken without the signature of its approver');
    (step.approval.votes ??= []).push(request);
    if (data.status !== 'resolved') return;
    const alike = step.approval.votes.filter(({ answer }) => answer === request.answer);
    must(hasQuorum(alike, step.approval.quorum, request.position), 'G11', 'a call was resolved without its quorum');
  }

  function useGrant({ data, at }, run, step, { tool, args, decision, position }) {
    const grant = grants.get(data.grant_id);
    must(grant && !grant.isRevoked, 'G11', 'a call ran on a grant that was revoked, or never made');
    const { terms, votes, steps, approval } = grant;
    steps.add(step);
    must(at < Date.parse(terms.expires_at), 'G11', 'a call ran on a grant that had expired');
    must(steps.size <= (terms.uses ?? Infinity), 'G11', 'a grant paid for more calls than it has uses');
    const isSameTool = grant.owner === run.owner && approval.verdict.tool.hash === tool.hash;
    must(isSameTool, 'G11', "a grant covered a changed tool, or another owner's");
    must(args.amount <= terms.when.amount.max, 'G11', 'a grant covered a call outside its rule');
    must(decision.grantable !== false && !step.amendedArgs, 'G11', 'a grant covered a call that no grant may');
    const earlier = step.attempts.slice(0, -1).filter(({ withdrawn }) => !withdrawn);
    must(tool.effect === 'read_only' || earlier.length === 0, 'G4', 'a grant covered a call in doubt');
    const isStricter = (decision.quorum?.count ?? 1) > (approval.quorum?.count ?? 1);
    must(!isStricter, 'G11', 'a grant covered a stricter rule than it was signed for');
    must(files.length === 0 || hasQuorum(votes, approval.quorum, position), 'G11', 'a grant lacks its signatures');
    reach('standing grant used');
  }

  return {
    approvers: (fact) => files.push(fact),
    'approval.signed'(event, run, step) {
      vote(event, run, step);
      reach('one of a quorum signed');
    },
    'approval.decided': vote,
    'approval.reopened': () => reach('approval reopened'),
    'grant.created'({ data }, run, { approval }) {
      const votes = (approval.votes ?? []).filter(({ grant }) => same(grant, data.terms));
      const earlier = grants.get(data.grant_id);
      grants.set(data.grant_id, { terms: data.terms, owner: run.owner, approval, steps: new Set(), ...earlier, votes });
    },
    'grant.revoked': ({ data }) => (grants.get(data.grant_id).isRevoked = true),
    'step.tool_started'(event, run, step) {
      const { approval_id: approvalId, grant_id: grantId } = event.data;
      const { verdict } = step.attempts.at(-1);
      if (grantId) return useGrant(event, run, step, verdict);
      if (step.amendedArgs) {
        must(approvalId, 'G11', 'an amended call ran with no approval');
        reach('amended call ran');
      }
      if (!approvalId || files.length === 0) return;
      const votes = (step.approval.votes ?? []).filter(({ answer }) => answer === 'approve');
      must(hasQuorum(votes, verdict.decision.quorum, verdict.position), 'G11', 'a call ran without its quorum');
      reach(verdict.decision.quorum ? 'ran on a quorum' : 'ran on one signature');
    },
  };
}
