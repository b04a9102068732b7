// An approval laid out for a decision: what decides it first, and then all that bears on it. Nothing is cut.
import { describeQuorum, isList, isObject, isText, mayHelp, PAUSED, shellWord } from '../../core/index.ts';
import type { ApprovalStatus, ArgumentSpec, CapRoom, Json, RunState, Signer, StepRecord } from '../../core/index.ts';
import { fromUnits } from '../../permissions/rules/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { splitDiff, type FileDiff } from './diff.ts';
import { policyKindOf, summaryOf } from './headline.ts';
import { itemOf, type InboxItem } from './list.ts';
import { originsOf, type Origin } from './origins.ts';

export interface Field extends ArgumentSpec {
  /** Absent for an argument of the schema that the call leaves out. */
  readonly value?: Json | undefined;
  /** What the model gave, if an approver changed it. */
  readonly original?: Json | undefined;
  /** False if the diff or the command already shows all that it does. */
  readonly decides: boolean;
  readonly sensitive: boolean;
}

export interface Explanation extends InboxItem {
  readonly status: ApprovalStatus;
  readonly step_index: number;
  /** The goal of its run. Null for a gate's run, whose caller's request is not known. */
  readonly request: string | null;
  /** Another agent wrote that request. */
  readonly is_delegated: boolean;
  /** Why nobody knows whether it happened. Such a call can be resolved. */
  readonly interrupted_because: string | null;
  readonly warnings: readonly string[];
  readonly diff: readonly FileDiff[] | null;
  /** As a shell would need it typed. */
  readonly command: string | null;
  readonly fields: readonly Field[];
  /** The rest of what the policy wants an approver to read. */
  readonly details: readonly (readonly [name: string, value: Json])[];
  readonly origins: readonly Origin[];
  /** It has more notable values than are traced. */
  readonly has_untraced: boolean;
  /** Where its values came from calls for a closer look. */
  readonly is_suspect: boolean;
  readonly rule: string | null;
  /** Who must sign, in words; who has; and whether the reader is known to be someone whose signature would not count. */
  readonly quorum: {
    readonly needs: string;
    readonly signed: Approval['signatures'];
    readonly excludes_reader: boolean;
  } | null;
  readonly caps: readonly CapRoom[];
  /** The model's own words, which nothing checks. */
  readonly model_reason: string | null;
  readonly context: Json;
  readonly can_amend: boolean;
  readonly can_grant: boolean;
  /** Why it cannot be decided, if it could not be read whole. */
  readonly unread: string | null;
  readonly decided_at: string | null;
  readonly decided_by: string | null;
  readonly note: string | null;
  /** For an approved call that has not started: what it waits for. */
  readonly waits_for: WaitsFor;
  /** The run's pending approval, if that is a later one. */
  readonly next_approval_id: string | null;
}

type WaitsFor = 'its_owner' | 'unpause' | null;

export async function waitsFor(store: Store, { run, approval }: RunState): Promise<WaitsFor> {
  if (run.status !== 'WAITING_FOR_APPROVAL' || (run.reason !== PAUSED && approval?.status !== 'approved')) return null;
  return (await store.shared.isPaused(run.owner)) ? 'unpause' : 'its_owner';
}

function commandOf(approval: Approval): [argument: string, command: string] | undefined {
  const { argv, command } = isObject(approval.args) ? approval.args : {};
  if (policyKindOf(approval) !== 'command') return undefined;
  if (isList(argv) && argv.every(isText)) return ['argv', argv.map(shellWord).join(' ')];
  return typeof command === 'string' ? ['command', command] : undefined;
}

function fieldsOf({ args, originalArgs }: Approval, { review }: StepRecord, shown: readonly string[]): Field[] {
  const given = new Map(Object.entries(isObject(args) ? args : { value: args }));
  const originals = new Map(Object.entries(isObject(originalArgs) ? originalArgs : {}));
  const specs = new Map(review?.argumentSpecs?.map((spec) => [spec.name, spec]));
  return [...new Set([...specs.keys(), ...given.keys()])].map((name) => {
    const [value, original] = [given.get(name), originals.get(name)];
    return {
      ...(specs.get(name) ?? { name, required: false }),
      value,
      original: JSON.stringify(original) === JSON.stringify(value) ? undefined : original,
      decides: !shown.includes(name),
      sensitive: review?.sensitive.some((field) => `${field}.`.startsWith(`${name}.`)) ?? false,
    };
  });
}

async function roomUnderCaps(store: Store, { review }: StepRecord): Promise<CapRoom[]> {
  const rooms: CapRoom[] = [];
  for (const { cap, series, perMs, amount, max } of review?.charges ?? []) {
    const { used } = await store.caps.used({ series, perMs, cutoff: Math.floor(store.clock.now()) - perMs });
    rooms.push({ cap, series, max: fromUnits(max), used: fromUnits(used), amount: fromUnits(amount) });
  }
  return rooms;
}

/** The `caps` of a stored approval's explanation, without the work of the rest. */
export async function capsOf(store: Store, { id, runId }: Approval): Promise<CapRoom[]> {
  const [stored] = await store.read.approvals({ id, runId }, { limit: 1, offset: 0 });
  return stored ? roomUnderCaps(store, stored.step) : [];
}

/** Lays out each member of the presentation that it knows, and leaves every other among the `details`. */
function layOut(
  approval: Approval,
  step: StepRecord,
): Pick<Explanation, 'interrupted_because' | 'warnings' | 'diff' | 'command' | 'fields' | 'details'> {
  const { presentation, interrupted } = approval;
  const rest = new Map(Object.entries(isObject(presentation) ? presentation : { details: presentation }));
  const take = <Value extends Json>(name: string, fits: (value: unknown) => value is Value): Value | undefined => {
    const value = rest.get(name);
    return fits(value) && rest.delete(name) ? value : undefined;
  };
  const because = interrupted ? (take('interrupted_because', isText) ?? 'its outcome is unknown') : null;
  if (interrupted) rest.delete('warning');
  if (summaryOf(approval) !== undefined) rest.delete('summary');
  const diff = take('diff', isText);
  const [argument, command = null] = commandOf(approval) ?? [];
  // Only our own file tools give real paths, and only their diff is known to say all that the arguments do.
  const isAllInDiff = diff && policyKindOf(approval) === 'file_change' && step.review?.paths;
  const shown = isAllInDiff ? Object.keys(approval.args ?? {}) : argument ? [argument] : [];
  return {
    interrupted_because: because,
    warnings: take('warnings', (value): value is string[] => isList(value) && value.every(isText)) ?? [],
    diff: diff ? splitDiff(diff) : null,
    command,
    fields: fieldsOf(approval, step, shown),
    details: [...rest].filter(([, value]) => value !== null),
  };
}

export async function explainApproval(store: Store, approval: Approval, reader?: Signer): Promise<Explanation> {
  const { id, runId, status, quorum, originalArgs } = approval;
  const state = await store.load(runId);
  const { run } = state;
  const [stored] = await store.read.approvals({ id, runId }, { limit: 1, offset: 0 });
  // The approval of an unattended call is shown before it is stored, and is always of the latest step.
  const step = (stored?.step ?? state.step) as StepRecord;
  const item = itemOf(approval);
  const { origins, hasUntraced } = await originsOf(store, run, step.index, approval);
  const isChangeable = status === 'pending' && !item.in_doubt && step.review !== null;
  return {
    ...item,
    status,
    step_index: step.index,
    request: run.kind === 'driver' ? run.goal : null,
    is_delegated: run.parentRunId !== null,
    ...layOut(approval, step),
    origins,
    has_untraced: hasUntraced,
    is_suspect: hasUntraced || origins.some((origin) => origin.is_suspect),
    rule: approval.reason,
    quorum: quorum && {
      needs: describeQuorum(quorum),
      signed: approval.signatures,
      excludes_reader: reader !== undefined && !mayHelp(quorum, reader),
    },
    caps: status === 'pending' ? await roomUnderCaps(store, step) : [],
    model_reason: approval.agentReason,
    context: approval.context,
    can_amend: isChangeable && step.attempts === 0,
    can_grant: isChangeable && originalArgs === null && step.review.grantable,
    unread: approval.unread,
    decided_at: approval.decidedAt,
    decided_by: approval.decidedBy,
    note: approval.note,
    waits_for: state.approval?.id === id ? await waitsFor(store, state) : null,
    next_approval_id: run.pendingApprovalId === id ? null : run.pendingApprovalId,
  };
}
