// G7, and the part of G2 that ties a run to its owner.
const INTENTS = new Set(['step.decided', 'step.policy', 'step.tool_started', 'approval.requested', 'model.reserved']);
const LETTING_GO = new Set([
  'approval.requested',
  'approval.reopened',
  'run.paused',
  'run.waiting',
  'run.released',
  'run.finished',
]);

export function leaseRules({ must, reach, runs, faultedSince }) {
  let clockJumpedAt = -1;
  /** By run: the process that last tried to resume it under another name, and for which job, until that job's turn. */
  const intruders = new Map();
  const claim = ({ process, commit }, run) => (run.lease = { process, since: commit.position });

  function mustHaveLapsed({ commit }, { lease }) {
    if (!lease) return;
    const { process, since, expiresAt, isPermit } = lease;
    must(expiresAt <= commit.now, 'G7', 'a lease was taken before it expired');
    must(isPermit || faultedSince(process, since) || clockJumpedAt > since, 'G7', 'a healthy process lost its lease');
    reach(isPermit ? 'permit lapsed' : 'lease taken over');
  }

  return {
    'run.started': claim,
    'run.resumed'(event, run) {
      must(intruders.get(run)?.process !== event.process, 'G2', 'a driver of another name resumed the run');
      mustHaveLapsed(event, run);
      claim(event, run);
    },
    event(event, run) {
      const { type, process, data } = event;
      if (data.unattended) mustHaveLapsed(event, run);
      else if (INTENTS.has(type) && data.kind !== 'amended_call')
        must(run.lease?.process === process, 'G7', 'an intent was committed without the lease');
      if (LETTING_GO.has(type)) run.lease = undefined;
    },
    commit({ runs: rows, process, now }) {
      for (const [id, , , , , holder, expiresAt] of rows) {
        const lease = runs.get(id)?.lease;
        must((holder !== null) === Boolean(lease), 'G5', 'the stored lease disagrees with the log');
        if (!lease || lease.expiresAt === expiresAt) continue;
        lease.isPermit = holder.startsWith('permit/');
        if (lease.isPermit) must(!(lease.expiresAt <= now), 'G4', 'a permit was renewed after it had lapsed');
        else must(lease.process === process, 'G7', "a process renewed another's lease");
        if (lease.isPermit && lease.expiresAt) reach('permit renewed');
        if (lease.expiresAt <= now) reach('expired lease renewed by a sleeper');
        lease.expiresAt = expiresAt;
      }
    },
    fault({ kind, position }) {
      if (kind === 'clock_forward') clockJumpedAt = position;
    },
    intrusion: ({ process, key }, run) => intruders.set(run, { process, key }),
    turn({ process, key }, runOfTurn) {
      for (const [run, intruder] of intruders) {
        if (intruder.process !== process || intruder.key !== key) continue;
        intruders.delete(run);
        if (run !== runOfTurn) reach('a job changed runs during an intrusion');
      }
    },
  };
}
