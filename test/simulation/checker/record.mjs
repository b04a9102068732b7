// G5: after every commit the tables say what the log says, and so does all that anyone was told. And every run ends.
const STATUS_AFTER = {
  'run.started': 'RUNNING',
  'run.resumed': 'RUNNING',
  'approval.requested': 'WAITING_FOR_APPROVAL',
  'approval.reopened': 'WAITING_FOR_APPROVAL',
  'run.paused': 'WAITING_FOR_APPROVAL',
  'run.waiting': 'WAITING_FOR_RUN',
};
const ENDS = ['COMPLETED', 'FAILED', 'CANCELLED'];
const REFUSALS = new Set(
  `run_leased lease_lost stopped wrong_owner run_finished not_interrupted permit_lapsed approval_not_found
   approval_not_pending approval_expired approval_changed approval_altered signature_required not_authorized not_grantable`.split(
    /\s+/,
  ),
);

export function recordRules({ must, reach, runs, log, requests, head, query }) {
  return {
    event({ type, data }, run) {
      if (run.end) must(type === 'step.tool_finished' || type === 'step.not_started', 'G5', 'a finished run went on');
      run.status = type === 'run.finished' ? data.status : (STATUS_AFTER[type] ?? run.status);
      if (type === 'run.finished' && data.reason === 'operator_cancelled') requests.get(data.by).recorded = true;
    },
    'run.started': (event, run) => (run.isOrphan = run.parent?.end?.reason === 'operator_cancelled'),
    'step.decided': (event, run) => must(!run.isOrphan, 'G7', 'a run worked for a parent that had been cancelled'),
    commit({ runs: rows, writes }) {
      must(rows.length === runs.size, 'G5', 'a run was stored without its event');
      for (const [id, status, steps, modelCalls, pendingId] of rows) {
        const run = runs.get(id);
        const pending = run.steps.at(-1)?.approval?.status === 'pending';
        const agrees = status === run.status && steps === run.steps.length && modelCalls === run.spent[0];
        // The forger changes only the approval's row, so the run's goes on naming it.
        const namesItsApproval = run.spentForgedRow || pending === (pendingId !== null);
        must(agrees && namesItsApproval, 'G5', 'a stored run disagrees with the log');
      }
      if (writes > 1) reach('commit shared by several writes');
    },
    observed: ({ seq, hash }) =>
      must(seq <= head() && log[seq - 1].hash === hash, 'G5', 'an observer saw what was not committed'),
    granted: ({ by }) => must(requests.get(by).recorded, 'G5', 'an acknowledged decision is not in the log'),
    answer({ status, result }, run) {
      must(run, 'G5', 'an acknowledged run is not in the log');
      const { end, succeededLate } = run.steps.at(-1) ?? {};
      if (ENDS.includes(status))
        must(run.end?.status === status, 'G5', 'a caller was told of an end that is not stored');
      if (['denied', 'rejected', 'failed'].includes(status))
        must(run.end, 'G5', 'a caller was told of an end that is not stored');
      if (status !== 'done' && status !== 'COMPLETED') return;
      // A success that came after a person had ended the step is in the log too. Callers hear of it, with no result.
      if (succeededLate && end?.status !== 'done' && status === 'done' && result === null) return;
      const stored = end?.observation === 'result' ? end.value : null;
      must(end?.status === 'done' && result === stored, 'G5', 'a caller got a result that is not stored');
    },
    error({ code, message, by }) {
      if (code === 'store_failed' && message === 'injected') return;
      const isMisjudged = code === 'invalid_argument' && /^cannot amend|^grant must be/.test(message);
      must(REFUSALS.has(code) || isMisjudged, 'error', `an unexpected error: ${message}`);
      must(!requests.get(by)?.recorded, 'G5', 'a refused decision is in the log');
      reach(`refused: ${code}`);
    },
    async end() {
      must(head() === log.length, 'G5', 'the log holds events that no commit wrote');
      for (const run of runs.values()) must(run.end, 'liveness', `run ${run.key} never ended: it is ${run.status}`);
      for (const [runId, index, status] of await query('SELECT run_id, idx, status FROM steps')) {
        const logged = runs.get(runId).steps[index].end?.status ?? 'cancelled';
        must(status === logged, 'G5', `a step is stored as ${status}, and logged as ${logged}`);
      }
      const [[live]] = await query(
        `SELECT COUNT(*) FROM approvals WHERE status = 'pending' OR (status = 'approved' AND spent_at IS NULL)`,
      );
      must(live === 0, 'G3', 'a stored approval outlived its run');
    },
  };
}
