// Each mutant is the runtime with one safeguard removed. A patch is [file under src, text, its replacement].
const GATE = 'core/transitions/gate.ts';
const APPROVALS = 'core/transitions/approvals.ts';
const RUNS = 'core/transitions/runs.ts';
const STEPS = 'core/transitions/steps.ts';
const SPENDING = 'core/transitions/spending.ts';
const ADMISSION = 'runtime/admission.ts';
const EXECUTOR = 'runtime/executor.ts';
const SESSION = 'runtime/session.ts';
const LOOP = 'runtime/loop.ts';
const WRITES = 'store/writes.ts';

/** Makes a condition never hold. */
const never = (file, condition) => [file, condition, 'false'];
const without = (file, code) => [file, code, ''];

export const MUTANTS = {
  'G1 arguments must fit the schema': [never(ADMISSION, 'problem !== undefined')],
  'G1 a changed schema is checked on resume': [never(ADMISSION, 'tool && tool.definition.hash !== step.toolHash')],
  'G1 a refused schema is checked again': [
    [
      GATE,
      'const terms = termsOf(judged);',
      'if (tool) draft.updateStep({ toolHash: tool.hash }); const terms = termsOf(judged);',
    ],
  ],
  'G1 a policy that throws runs nothing': [
    [
      'runtime/policy.ts',
      "{ outcome: 'error', reason: `the policy failed",
      "{ outcome: 'allow', capability: null, reason: `",
    ],
  ],
  'G1 a denial runs nothing': [
    [GATE, "if (outcome === 'allow' && !inDoubt)", 'if (!inDoubt && outcome !== "require_approval")'],
    never(GATE, "outcome !== 'allow' && outcome !== 'require_approval'"),
  ],
  'G1 a risky call waits for approval': [
    [GATE, 'if (!flaw) return spendGrant(draft);', 'if (!flaw || !inDoubt) return spendGrant(draft);'],
  ],
  'G2 a changed tool voids the grant': [never(GATE, 'approval.toolHash !== tool?.hash')],
  'G2 a changed verdict voids the grant': [never(GATE, 'canonical(agreed) !== canonical(terms)')],
  'G2 a decision names the hash shown': [never(APPROVALS, 'approval.hash !== hash')],
  'G2 the hash covers the arguments': [without(APPROVALS, ', step.args')],
  'G2 the hash is recomputed when executing': [without(ADMISSION, 'if (approval) assertIntact(run, step, approval);')],
  'G2 a run belongs to its driver': [['runtime/turns.ts', 'run.kind === kind && run.owner === name', 'true']],
  'G3 commits compare and set': [[WRITES, ' AND version = ?`', ' AND ? IS NOT NULL`']],
  'G3 a spent approval is marked': [never(GATE, 'approval?.spentAt === null')],
  'G3 an approval ends with its run': [without(RUNS, 'voidApproval(draft, reason);')],
  'G3 an approval is decided once': [
    never(APPROVALS, "approval?.id === approvalId && approval.status !== 'pending'"),
    never('operator/decisions.ts', "stored.status !== 'pending' && stored.status !== 'expired'"),
  ],
  'G4 no tool starts unless its intent committed': [[ADMISSION, "!committed || step?.status !== 'executing'", '!step']],
  'G4 an interrupted effect is not retried': [[GATE, 'tool?.idempotent && tool.hash === toolHash', 'tool']],
  'G4 idempotence is that of the first attempt': [without(GATE, ' && tool.hash === toolHash')],
  'G4 an allowed call in doubt still waits': [[GATE, 'draft.step.doubt !== null;', 'false;']],
  'G4 an unknown outcome is not a failure': [never(EXECUTOR, "codeOf(error) === 'unknown_outcome'")],
  'G4 a throw after an abort is not a failure': [[EXECUTOR, 'signal.aborted || codeOf', 'codeOf']],
  'G4 retries keep their idempotency key': [
    [EXECUTOR, 'idempotencyKey: step.id', 'idempotencyKey: step.attempts > 1 ? store.newId() : step.id'],
  ],
  'G4 a late outcome is recorded': [never(EXECUTOR, "late.type === 'known'")],
  'G4 a late outcome voids its approval': [without(STEPS, "voidApproval(draft, 'late_outcome');")],
  'G4 a late outcome yields to an operator': [
    [STEPS, "(step.status === 'executing' || step.doubt !== null) && step.observation === null", 'true'],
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
  'G5 a failed commit is not acknowledged': [
    ['store/commit-queue.ts', '({ reject }) => reject(error)', '({ resolve }) => resolve([])'],
  ],
  'G6 writes that share a commit share the chain': [
    ['store/sqlite.ts', 'head = chained.at(-1) ?? head;', 'head = { ...head, seq: head.seq + chained.length };'],
  ],
  'G6 the hash covers the payload': [['core/chain.ts', 'netstring(payloadJson)', "''"]],
  'G7 a held lease is not taken': [
    never('runtime/turns.ts', 'leaseLeftMs > 0 && !holderIsGone'),
    never(RUNS, 'takeover && !holderIsGone'),
  ],
  'G7 a takeover loses to a renewal': [never(RUNS, 'takeover && !holderIsGone')],
  'G7 a lease is renewed': [without(SESSION, 'store.renew(id, this.holder, leaseTtlMs).catch(() => {});')],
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
  'G8 maxActiveMs': [[LOOP, 'session.activeMs < maxActiveMs && ', '']],
  'G8 a stop is not the end of the active time': [without(LOOP, 'if (session.halt.aborted) return;')],
  'G8 approvals expire': [never(APPROVALS, 'expiresAt <= now')],
  'G8 grants expire': [never(GATE, '(approval.decidedAt ?? 0) + grantTtlMs <= now')],
  'G8 a model call is reserved before dispatch': [['runtime/meter.ts', '!committed || !reservation', '!reservation']],
  'G8 a model call is settled once': [without(SESSION, '.catch(this.#giveUp)')],
  "G8 a child spends its root's budget": [
    [RUNS, 'parent?.run.rootRunId ?? given.id', 'given.id'],
    [RUNS, 'parent?.budget', 'undefined'],
  ],
  'G8 the budget is compared and set': [never(WRITES, 'before.budget && before.budget !== after.budget')],
  'liveness: a lease runs out': [[WRITES, "' AND lease_expires_at <= now_ms()'", "' AND 1 = 0'"]],
  "liveness: a parent hears of its child's end": [
    without('runtime/turns.ts', 'watched.set(state.run.waitingOnRunId, child?.run.version ?? 0);'),
  ],
};
