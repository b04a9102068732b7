// Who approved what, from the events and the approvers file alone (G11). It reads no table, and trusts no `verified`.
import {
  AMENDED,
  ANY_ONE,
  approvalHash,
  canonical,
  describeQuorum,
  grantIdOf,
  isObject,
  meansOf,
  missingFrom,
  parseJson,
  statementOf,
  withPayload,
} from '../../core/index.ts';
import type {
  DecisionMembers,
  EventPayloads,
  GrantTerms,
  Json,
  JsonObject,
  OperatorAnswer,
  Quorum,
  Sealed,
  Signer,
  StoredEvent,
} from '../../core/index.ts';
import { readApprovers, signerOf, type Approvers } from '../../permissions/approvers/index.ts';
import { certainlyMeets } from '../../permissions/rules/index.ts';
import { typed, type LoggedEvent } from './fold.ts';

const MAX_PROBLEMS = 100;

/** A call that ran, or was resolved, on people's word. */
export interface SignedCall {
  readonly seq: number;
  readonly at: string;
  readonly run_id: string;
  readonly owner: string;
  readonly tool: string;
  /** As the log has them: masked, and without long values. */
  readonly args: Json;
  readonly answer: OperatorAnswer;
  readonly by: readonly string[];
  /** Those of them for whom a server signed, on their tap in Slack. Left out if there are none. */
  readonly via_slack?: readonly string[];
  /** The standing grant that they signed, if it was not this very call. */
  readonly grant_id?: string;
}

export interface SignatureReport {
  readonly intact: boolean;
  /** How many were valid. */
  readonly signatures: number;
  /** How many calls had their quorum. */
  readonly calls: number;
  readonly problems: readonly { readonly seq: number; readonly run_id: string; readonly problem: string }[];
  readonly truncated: boolean;
}

export interface SignatureOptions {
  /** The approvers file, or several versions of it. A call passes if it had its quorum under one of them. */
  readonly approvers: string | readonly string[];
  /** Events before this one are read, and not judged. */
  readonly from?: number | undefined;
  readonly onCall?: ((call: SignedCall) => void) | undefined;
}

interface Vote {
  readonly answer: OperatorAnswer;
  readonly grant: unknown;
  /** Under each approvers file. */
  readonly signers: readonly (Signer | undefined)[];
}

interface OpenApproval {
  readonly id: string;
  readonly hash: string;
  readonly kind: string;
  /** Undefined if it was asked for without one, or its hash is not that of the logged call. */
  quorum: Quorum | undefined;
  readonly votes: Map<string, Vote>;
}

interface OpenRun {
  readonly id: string;
  readonly owner: string;
  readonly context: Json;
  step?: { id: string; tool: string; args: Sealed; amended: Sealed | null; verdict?: EventPayloads['step.policy'] };
  approval?: OpenApproval | undefined;
}

interface LoggedGrant {
  readonly terms: GrantTerms;
  readonly by: readonly Signer[] | undefined;
  used: number;
  isRevoked: boolean;
}

class SignatureCheck {
  signatures = 0;
  readonly #files: readonly Approvers[];
  readonly #runs = new Map<string, OpenRun>();
  readonly #grants = new Map<string, LoggedGrant>();
  #log = '';

  constructor(files: readonly Approvers[]) {
    this.#files = files;
  }

  /** Gives a problem, or a call that had its quorum, or nothing. */
  take(event: LoggedEvent): string | SignedCall | undefined {
    const { type, payload, runId, stepId } = event;
    if (event.seq === 1) this.#log = event.hash;
    if (type === 'run.started')
      this.#runs.set(runId, { id: runId, owner: payload.owner, context: payload.context ?? null });
    if (type === 'run.finished') this.#runs.delete(runId);
    const grant = 'grant_id' in payload ? this.#grants.get(payload.grant_id ?? '') : undefined;
    if (type === 'grant.revoked' && grant) grant.isRevoked = true;
    if (type === 'grant.used' && grant) grant.used++;

    const run = this.#runs.get(runId);
    if (type === 'step.decided' && run) {
      run.step = {
        id: stepId,
        tool: payload.tool ?? '',
        args: { value: payload.args ?? {}, ...payload.args_bodies },
        amended: null,
      };
      run.approval = undefined;
    }
    if (!run?.step) return type === 'step.tool_started' ? 'a call started that the log has no record of' : undefined;
    if (type === 'step.amended') run.step.amended = { value: payload.args, ...payload.args_bodies };
    if (type === 'step.policy') run.step.verdict = payload;
    if (type === 'approval.requested') return this.#request(run, run.step, payload);
    if (type === 'approval.voided') run.approval = undefined;
    if (type === 'grant.created') return this.#addGrant(run, payload);
    if (type === 'approval.signed') return this.#vote(run, payload);
    if (type === 'approval.decided') {
      // An amended call is held to its own quorum, which its owner found.
      if (run.approval?.quorum && run.approval.kind === AMENDED)
        run.approval.quorum = payload.quorum ?? run.approval.quorum;
      const answer = payload.happened ? 'happened' : 'did_not_happen';
      return (
        this.#vote(run, payload) ??
        (payload.status === 'resolved' ? this.#spend(event, run, payload.approval_id, answer) : undefined)
      );
    }
    if (type !== 'step.tool_started') return undefined;
    if (payload.approval_id !== undefined) return this.#spend(event, run, payload.approval_id, 'approve');
    if (payload.grant_id !== undefined) return this.#useGrant(event, run, payload.grant_id);
    return run.step.verdict?.outcome === 'allow' && !run.step.amended
      ? undefined
      : `${run.step.tool} ran with no approval, though it needed one`;
  }

  #request(
    run: OpenRun,
    step: NonNullable<OpenRun['step']>,
    asked: EventPayloads['approval.requested'],
  ): string | undefined {
    const { approval_id: id, hash, kind, quorum, reason = null, tool_hash: toolHash = null } = asked;
    const capability = { value: asked.capability ?? null, ...asked.capability_bodies };
    const presentation = { value: asked.presentation ?? null, ...asked.presentation_bodies };
    const expiresAt = asked.expires_at === undefined ? null : Date.parse(asked.expires_at);
    const terms = { id, toolHash, kind, reason, capability, presentation, expiresAt, amended: step.amended };
    const isBound = quorum !== undefined && approvalHash(run, step, { ...terms, quorum }) === hash;
    run.approval = { id, hash, kind, quorum: isBound ? quorum : undefined, votes: new Map() };
    return quorum === undefined || isBound
      ? undefined
      : `the hash of approval ${id} is not that of the call in the log`;
  }

  #vote({ id: runId, approval }: OpenRun, decision: DecisionMembers): string | undefined {
    const { by, answer, note = null, means, slack, statement, signature } = decision;
    if (signature === undefined) return undefined;
    const signed = parseJson(statement ?? '');
    if (!approval || !answer || !isObject(signed)) return `${by}'s decision is not about an open approval`;
    const grant = (signed['grant'] ?? null) as GrantTerms | null;
    const identity = { log: this.#log, database: String(signed['database']) };
    const record = { by, answer, note, grant, slack, signature };
    const expected = statementOf(identity, { ...approval, runId }, record);
    if (statement !== expected) return `${by}'s signature was made for another approval, answer or database`;
    if (means !== meansOf(record)) return `${by}'s decision was not made by the means that the log gives`;
    const signers = this.#files.map((approvers) => signerOf(approvers, record, expected));
    if (!signers.some(Boolean) && means === 'slack')
      return `the approvers file does not let that key sign this for ${by} in Slack`;
    if (!signers.some(Boolean))
      return `the signature under the name ${by} is not by a key of theirs in the approvers file`;
    this.signatures++;
    approval.votes.set(by, { answer, grant, signers });
    return undefined;
  }

  /** The people who make up the quorum under one of the files. */
  #quorumAmong(votes: readonly Vote[], quorum: Quorum): Signer[] | undefined {
    const underEach = this.#files.map((_, at) => votes.flatMap(({ signers }) => signers[at] ?? []));
    return underEach.find((signers) => signers.length > 0 && missingFrom(quorum, signers) === 0);
  }

  #call(
    { seq, at }: LoggedEvent,
    { id, owner, step }: OpenRun,
    answer: OperatorAnswer,
    signers: readonly Signer[],
  ): SignedCall {
    const viaSlack = signers.flatMap((signer) => (signer.viaSlack ? signer.name : []));
    return {
      seq,
      at,
      run_id: id,
      owner,
      tool: step?.tool ?? '',
      args: (step?.amended ?? step?.args)?.value ?? null,
      answer,
      by: signers.map(({ name }) => name),
      ...(viaSlack.length > 0 && { via_slack: viaSlack }),
    };
  }

  #spend(event: LoggedEvent, run: OpenRun, id: string, answer: OperatorAnswer): string | SignedCall {
    const { approval, step } = run;
    const what = `${step?.tool} ${answer === 'approve' ? 'ran' : 'was resolved'} on approval ${id}`;
    if (approval?.id !== id || !approval.quorum) return `${what}, which nobody signed for that call`;
    const by = this.#quorumAmong(
      [...approval.votes.values()].filter((vote) => vote.answer === answer),
      approval.quorum,
    );
    return by
      ? this.#call(event, run, answer, by)
      : `${what} without the signatures of ${describeQuorum(approval.quorum)}`;
  }

  #addGrant({ approval }: OpenRun, { grant_id: id, terms }: EventPayloads['grant.created']): string | undefined {
    if (id !== grantIdOf(approval?.id ?? '', terms)) return `grant ${id} has another's id`;
    const votes = [...(approval?.votes.values() ?? [])].filter(({ grant }) => canonical(grant) === canonical(terms));
    const by = this.#quorumAmong(votes, terms.quorum ?? ANY_ONE);
    // Signing a grant again gives it no new uses.
    this.#grants.set(id, { terms, used: 0, isRevoked: false, ...this.#grants.get(id), by });
    return by ? undefined : `grant ${id} lacks its signatures`;
  }

  #useGrant(event: LoggedEvent, run: OpenRun, id: string): string | SignedCall {
    const grant = this.#grants.get(id);
    const { step, owner } = run;
    const what = `${step?.tool} ran on grant ${id}, which`;
    if (!grant?.by) return `${what} lacks its signatures`;
    const { terms, used, isRevoked } = grant;
    if (isRevoked || used > (terms.uses ?? Infinity) || event.at >= terms.expires_at) return `${what} had ended`;
    // The log has neither real paths nor long values.
    const when = Object.fromEntries(
      Object.entries(terms.when).filter(([name]) => name !== 'path' && !step?.args.large),
    );
    const isFit =
      terms.owner === owner &&
      terms.tool_hash === step?.verdict?.tool_hash &&
      certainlyMeets(when, step.args.value as JsonObject);
    return isFit ? { ...this.#call(event, run, 'approve', grant.by), grant_id: id } : `${what} is for other calls`;
  }
}

/** `events` are a whole chain from its start, whose hashes the caller checks. Throws `invalid_approvers`. */
export async function verifySignatures(
  events: AsyncIterable<StoredEvent>,
  options: SignatureOptions,
): Promise<SignatureReport> {
  const { from = 1, onCall } = options;
  const check = new SignatureCheck([options.approvers].flat().map(readApprovers));
  const problems: SignatureReport['problems'][number][] = [];
  let calls = 0;
  for await (const event of events) {
    let found: ReturnType<SignatureCheck['take']>;
    try {
      found = check.take(typed(withPayload(event)));
    } catch {
      found = `its ${event.type} event is not as agentrt writes one`;
    }
    if (found === undefined || event.seq < from) continue;
    if (typeof found !== 'string') {
      calls++;
      onCall?.(found);
    } else if (problems.push({ seq: event.seq, run_id: event.runId, problem: found }) > MAX_PROBLEMS) break;
  }
  const truncated = problems.length > MAX_PROBLEMS;
  return {
    intact: problems.length === 0,
    signatures: check.signatures,
    calls,
    problems: problems.slice(0, MAX_PROBLEMS),
    truncated,
  };
}
