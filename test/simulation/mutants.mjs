// Each mutant is the runtime with one safeguard removed. A patch is [file under src, text, its replacement].
const VERDICT = 'core/transitions/verdict.ts';
const ATTEMPTS = 'core/transitions/attempts.ts';
const APPROVALS = 'core/transitions/approvals.ts';
const COVER = 'core/transitions/cover.ts';
const DECIDE = 'core/transitions/decide.ts';
const CAPS = 'core/transitions/caps.ts';
const STANDING = 'runtime/standing.ts';
const RUNS = 'core/transitions/runs.ts';
const SPENDING = 'core/transitions/spending.ts';
const ADMISSION = 'runtime/admission.ts';
const EXECUTOR = 'runtime/executor.ts';
const SESSION = 'runtime/session.ts';
const PERMITS = 'runtime/permits.ts';
const KEYS = 'integrations/proxy/keys.ts';
const UNATTENDED = 'operator/unattended.ts';
const LOOP = 'runtime/loop.ts';
const WRITES = 'store/writes.ts';

/** Makes a condition never hold. */
const never = (file, condition) => [file, condition, 'false'];
const without = (file, code) => [file, code, ''];

export const MUTANTS = {
  'G1 arguments must fit the schema': [never(ADMISSION, 'problem !== undefined')],
  'G1 a changed schema is checked on resume': [never(ADMISSION, 'tool.definition.hash !== step.toolHash')],
  'G1 a refused schema is checked again': [
    [VERDICT, "!tool || outcome === 'unknown_tool' || outcome === 'invalid_arguments'", '!tool'],
  ],
  'G1 a policy that throws runs nothing': [
    [
      'runtime/policy.ts',
      "{ outcome: 'error', reason: `the policy failed: ${messageOf",
      "{ outcome: 'allow', capability: null, reason: `${messageOf",
    ],
  ],
  'G1 a denial runs nothing': [[VERDICT, "refusal: 'refuse'", "refusal: 'start'"]],
  'G1 a risky call waits for approval': [
    [
      VERDICT,
      "clear: { allow: 'start', require_approval: 'start_if_approved'",
      "clear: { allow: 'start', require_approval: 'start'",
    ],
  ],
  'G2 a changed tool voids the grant': [never(COVER, 'approval.toolHash !== tool?.hash')],
  'G2 a changed verdict voids the grant': [[COVER, 'isSame(terms, approvalTerms)', 'true']],
  'G2 terms are compared unmasked': [
    [COVER, 'exact: termsOn(basisOf(verdict))', 'exact: termsOn(basisOf(verdict, secrets.redact))'],
  ],
  'G2 a question with no policy at hand covers only an allowed call': [
    [VERDICT, "outcome === 'allow' ? [termsFor", 'true ? [termsFor'],
  ],
  'G2 a decision names the hash shown': [never(DECIDE, 'approval.hash !== hash')],
  'G2 the hash covers the arguments': [without(APPROVALS, ', step.args')],
  'G2 the hash is recomputed when executing': [without(ADMISSION, 'if (approval) assertIntact(run, step, approval);')],
  'G2 a run belongs to its driver': [['runtime/turns.ts', 'run.kind === kind && run.owner === name', 'true']],
  'G3 commits compare and set': [[WRITES, "{ sql: 'version = ?',", "{ sql: '? IS NOT NULL',"]],
  'G3 a spent approval is marked': [never(ATTEMPTS, 'approval?.spentAt === null')],
  'G3 an approval ends with its run': [without(RUNS, 'voidApproval(draft, reason);')],
  'G3 an approval is decided once': [
    never(DECIDE, "approval?.id === approvalId && approval.status !== 'pending'"),
    never('operator/decisions.ts', "stored.status !== 'pending' && stored.status !== 'expired'"),
  ],
  'G4 no tool starts unless its intent committed': [
    [
      PERMITS,
      '!isOnlyPeeked && !(await store.commit(change, observer, ttlMs))',
      '!isOnlyPeeked && !(await store.commit(change, observer, ttlMs)) && !permit',
    ],
  ],
  'G4 a peek starts nothing': [never(PERMITS, 'permit && !taker')],
  'G4 an interrupted effect is not retried': [[VERDICT, 'mayRepeatUnasked(step, tool.idempotent)', 'true']],
  'G4 idempotence is that of the first attempt': [[VERDICT, 'tool?.hash === step.toolHash', 'tool']],
  'G4 an allowed call in doubt still waits': [[VERDICT, "{ allow: 'start_if_rerun_approved'", "{ allow: 'start'"]],
  'G4 a refusal does not end doubt': [
    [VERDICT, "'start_if_rerun_approved', refusal: 'ask'", "'start_if_rerun_approved', refusal: 'refuse'"],
  ],
  'G4 an unknown outcome is not a failure': [never(EXECUTOR, "codeOf(error) === 'unknown_outcome'")],
  'G4 a throw after an abort is not a failure': [[EXECUTOR, 'controller.signal.aborted || codeOf', 'codeOf']],
  'G4 retries keep their idempotency key': [
    [
      EXECUTOR,
      'idempotencyKey: attempt.stepId',
      'idempotencyKey: attempt.attempt > 1 ? attempt.permitHash : attempt.stepId',
    ],
  ],
  'G4 retries back off': [[ATTEMPTS, 'backOff && !isRead &&', 'false &&']],
  'G4 a later error does not end doubt': [
    [
      ATTEMPTS,
      "(status === 'done' || standing.isOnlyAttempt)",
      "(status === 'done' || standing.isOnlyAttempt || standing.isRunning)",
    ],
  ],
  'G4 a late success of any attempt settles its step': [
    [
      ATTEMPTS,
      "(status === 'done' || standing.isOnlyAttempt)",
      "((status === 'done' && standing.isRunning) || standing.isOnlyAttempt)",
    ],
  ],
  'G4 a late outcome is recorded': [
    without(EXECUTOR, "running.then(({ report }) => report.status === 'done' && reportLate(report)).catch(() => {});"),
  ],
  'G4 a late outcome voids its approval': [
    [ATTEMPTS, "voidApproval(draft, 'late_outcome');\n    return endStep", 'return endStep'],
  ],
  'G4 a late outcome yields to an operator': [without(ATTEMPTS, ' && step.observation === null')],
  'G4 a report counts once': [never(ATTEMPTS, "earlier === 'done' || (earlier !== null && report.status !== 'done')")],
  "G4 an unused permit leaves an earlier attempt's doubt": [[ATTEMPTS, 'isOnlyAttempt ? null : doubt', 'null']],
  'G4 doubt never expires': [without(APPROVALS, ' || step.doubt !== null'), never(APPROVALS, 'kind === INTERRUPTED')],
  'G4 the active time does not end doubt': [never('runtime/driver-step.ts', 'mayHaveActed(step)')],
  'G4 a lapsed permit is not renewed': [[PERMITS, 'unlessExpired: true', 'unlessExpired: false']],
  'G4 a token is stored only as a hash': [
    [ADMISSION, '{ hash, ttlMs, repeatable }', '{ hash, ttlMs, repeatable, token }'],
  ],
  'G4 doubt is visible with no owner': [[UNATTENDED, "run.status !== 'RUNNING' || !step || leaseLeftMs > 0", 'true']],
  'G4 a new key does not end doubt': [never(KEYS, 'inDoubt !== undefined')],
  'G4 doubt is handed on past a key that never ran': [never(KEYS, 'attempts === 0')],
  "G4 a call's own late report is no other change": [[KEYS, 'CHANGES, ownKeyPrefix', "CHANGES, 'none'"]],
  'G4 an open call keeps its key': [never(KEYS, 'finishedAgoMs === null')],
  'G4 a call that is done keeps its key': [
    [KEYS, 'return !repliedWithError(await this.#log.outcomeOf(runId));', 'return false;'],
  ],
  'G5 state and events commit together': [
    [
      'store/store.ts',
      'await this.#queue.add(writeFor(change, leaseTtlMs));',
      `await this.#queue.add({ ...writeFor(change, leaseTtlMs), events: [] })
      && await this.#queue.add({ guard: { sql: 'UPDATE runs SET id = id', params: [] }, statements: [], events: change.events });`,
    ],
  ],
  'G5 observers see only what committed': [
    [
      'store/store.ts',
      'if (!events) return false;',
      'if (!events) return observer?.({ ...change.events[0], seq: 1, hash: "" }), false;',
    ],
  ],
  'G5 a failed commit is not acknowledged': [['store/commit-queue.ts', 'reject(outcome);', 'resolve([]);']],
  'G6 writes that share a commit share the chain': [
    ['store/sqlite.ts', 'head = chained.at(-1) ?? head;', 'head = { ...head, seq: head.seq + chained.length };'],
  ],
  'G6 the hash covers the payload': [['core/chain.ts', 'netstring(payloadJson)', "''"]],
  'G6 refused arguments stay off the chain': [[ADMISSION, 'tool && problem === undefined', 'tool']],
  'G7 a held lease is not taken': [
    never('runtime/turns.ts', 'leaseLeftMs > 0 && !holderIsGone'),
    never(RUNS, 'takeover && !holderIsGone'),
  ],
  "G5 a change's outcome is on disk before the agent sees it": [
    without('runtime/driver-step.ts', " && permit.tool.definition.effect === 'read_only'"),
  ],
  "G5 a read's outcome is in the commit that follows": [without(SESSION, 'unwritten?.transition(draft);')],
  "G5 a read's outcome is committed alone if nothing follows": [
    without(SESSION, 'setImmediate(() => void this.#writeAlone(unwritten).catch(() => {}));'),
  ],
  'G7 a takeover loses to a renewal': [never(RUNS, 'takeover && !holderIsGone')],
  'G7 a question with no owner loses to a renewal': [
    without('core/transitions/unattended.ts', 'draft.needsExpiredLease = draft.run.leaseHolder !== null;'),
  ],
  'G7 a lease is renewed': [
    without('runtime/lease.ts', "store.renew(run.id, run.leaseHolder ?? '', leaseTtlMs).catch(() => {});"),
  ],
  'G7 a child of a cancelled run does nothing': [never(LOOP, 'await hasCancelledAncestor(store, run.parentRunId)')],
  "G4 a parent's cancellation leaves a question about doubt": [without('operator/decisions.ts', ' && !asksAboutDoubt')],
  'G7 only the holder renews': [[WRITES, 'AND lease_holder = ?', 'AND ? IS NOT NULL']],
  'G7 a lost lease ends all intents': [
    [SESSION, 'this.state.run.leaseHolder === this.holder', 'this.state.run.leaseHolder !== null'],
  ],
  'G8 maxSteps': [[LOOP, 'run.steps < maxSteps', 'true']],
  'G8 maxFailures': [never('runtime/history.ts', 'this.#failuresInARow >= maxFailures')],
  'G8 maxRepeats': [['runtime/history.ts', 'this.#latestRepeats < maxRepeats', 'true']],
  'G8 maxModelCalls': [never(SPENDING, 'modelCalls + call.modelCalls > maxModelCalls')],
  'G8 maxTokens': [never(SPENDING, 'tokens + call.inputTokens + call.outputTokens > maxTokens')],
  'G8 maxCostUsd counts the worst case': [never(SPENDING, 'costUsd + call.costUsd > maxCostUsd')],
  'G8 maxActiveMs': [
    without(LOOP, 'session.activeMs < maxActiveMs && '),
    never(SESSION, 'limits.maxActiveMs !== undefined'),
  ],
  'G8 a stop is not the end of the active time': [without(LOOP, 'if (session.cancel.aborted) return;')],
  'G8 approvals expire': [never(APPROVALS, '(expiryOf(approval) ?? Infinity) <= now')],
  'G8 grants expire': [never(COVER, '(approval.decidedAt ?? now) + grantTtlMs <= now')],
  'G8 a model call is reserved before dispatch': [['runtime/meter.ts', '!committed || !reservation', '!reservation']],
  'G8 a model call is settled once': [without(SESSION, '.catch(this.#giveUp)')],
  "G8 a child spends its root's budget": [
    [RUNS, 'parent?.run.rootRunId ?? given.id', 'given.id'],
    [RUNS, 'parent?.budget', 'undefined'],
  ],
  'G8 the budget is compared and set': [never(WRITES, 'before.budget && before.budget !== after.budget')],
  'G11 signatures are checked when they are spent': [never(VERDICT, '!areEnough')],
  'G11 a signature must be valid': [['permissions/approvers/verify.ts', 'isValid ? approver : undefined', 'approver']],
  'G11 a signature names its approval': [['core/decisions.ts', ' run_id: runId, approval_id: id, hash,', '']],
  'G11 a quorum needs its count': [['core/quorum.ts', 'part.count - signers', '1 - signers']],
  'G11 a quorum needs its role': [['core/quorum.ts', 'roles.includes(role)', 'true']],
  'G11 a person counts once': [
    ['core/decisions.ts', '[signer.name, signer]', '[{}, signer]'],
    [DECIDE, 'by !== record.by', 'true'],
  ],
  'G11 the approvers file is read again': [['permissions/approvers/file.ts', 'known?.text === text', 'known']],
  'G11 a resolution needs its quorum': [
    [DECIDE, 'needsAuthority(answer) ? shown.quorum', "answer === 'approve' ? shown.quorum"],
  ],
  'G11 a forged approval blocks nothing': [without('operator/decisions.ts', 'await reopenIfUnsigned(store, runId);')],
  'G11 a grant must be signed': [
    never(STANDING, 'verify && !isGrantSigned(grant, verify)'),
    never(STANDING, 'id !== grantIdOf(approvalId, terms)'),
  ],
  'G11 a grant keeps to its rule': [[STANDING, 'certainlyMeets(terms.when, subject)', 'true']],
  'G11 a grant expires': [
    never(STANDING, '!(now < Date.parse(terms.expires_at))'),
    [STANDING, 'liveGrantsFor(owner, tool.name, now)', 'liveGrantsFor(owner, tool.name, 0)'],
    without(VERDICT, ' && draft.now < Date.parse(grant.terms.expires_at)'),
  ],
  "G11 a grant's uses and revocation are checked in the commit": [[WRITES, '[grantIsUsable(shared)]', '[]']],
  'G11 a grant covers no stricter rule': [never(STANDING, '!isNoStricter(verdict, terms)')],
  'G11 a grant covers no changed tool': [[STANDING, 'terms.tool_hash === tool.hash', 'true']],
  'G11 a policy can forbid grants': [never(STANDING, '!verdict.grantable')],
  'G4 a grant covers no call in doubt': [[VERDICT, "grant && situation === 'clear'", 'grant']],
  'G2 an amended call is what runs': [[ADMISSION, 'unseal(argsToRun(step), bodies)', 'unseal(step.args, bodies)']],
  'G1 an amended call must fit the schema': [[ADMISSION, '(isAmended || tool', '(tool']],
  'G11 an amended call needs an approval': [[ADMISSION, 'judge(site, call, isAmended)', 'judge(site, call)']],
  'G2 an amendment is void once the verdict on the original changes': [
    [COVER, 'termsFor(original, (basis) => amendedTerms(callTerms(basis)))', 'judged.approvalTerms'],
  ],
  'G4 a call in doubt is not amended': [
    never('operator/amend.ts', 'step.doubt !== null'),
    never('operator/amend.ts', 'step.attempts > 0'),
  ],
  'G12 a cap is checked in the commit': [[WRITES, 'roomConditions(shared.charge, shared.at, shared.replaces)', '[]']],
  'G12 an amount in doubt stays counted': [
    [
      ATTEMPTS,
      "} else if (report.status === 'unknown') {",
      "} else if (report.status === 'unknown') { releaseAttempt(draft, made.permitHash);",
    ],
  ],
  "G12 a retry's failure frees nothing": [without(CAPS, ' && !counted.standsForEarlier')],
  'G12 a second run of a call counts again': [[VERDICT, 'isSafeRetry: isSafe', 'isSafeRetry: true']],
  'G12 a known failure frees its amount': [without(ATTEMPTS, 'else releaseAttempt(draft, made.permitHash);')],
  'G12 what leaves a window leaves its total': [['store/caps.ts', ', total = excluded.total', '']],
  'pause: it is checked in the commit': [[ATTEMPTS, "draft.needsNoPause = effect !== 'read_only';", '']],
  'pause: its end lets calls go on': [
    without('runtime/turns.ts', 'if (await isStillPaused(store, state.run)) blockedMs = PAUSE_POLL_MS;'),
    ['runtime/turns.ts', ' && store.shared.isPaused(owner)', ''],
  ],
  'liveness: a lease runs out': [[WRITES, "'lease_expires_at <= now_ms()'", "'1 = 0'"]],
  "liveness: a parent hears of its child's end": [
    without('runtime/turns.ts', 'watched.set(state.run.waitingOnRunId, child?.run.version ?? 0);'),
  ],
};
