import { bodyDigest, type Body } from '../bodies.ts';
import type { NewEvent } from '../chain.ts';
import type { EventPayloads, EventType } from '../events.ts';
import type { Json } from '../json.ts';
import type {
  ApprovalRecord,
  BudgetRecord,
  CapCharge,
  CountedAmount,
  GrantRecord,
  RunRecord,
  RunState,
  StepRecord,
} from '../records.ts';
import { clip } from '../text.ts';

/** All that a transition takes from the world. */
export interface Sources {
  readonly now: number;
  /** 32 random hex digits. */
  readonly newId: () => string;
}

/** A charge, with its total's window as it was read. */
export interface Charge extends CapCharge {
  /** The value of the cap's `by` argument, masked if that is sensitive. Null for a cap with one total. */
  readonly group: string | null;
  /** Amounts up to this time have left the window. */
  readonly cutoff: number;
}

/** A change to what all runs share. No run's version guards that, so some carry a condition of their own. */
export type SharedChange =
  /** Holds only if the total, less `replaces`, leaves room for the charge. `at` is when the new amount will count from. */
  | { readonly kind: 'check_cap'; readonly charge: Charge; readonly at: number; readonly replaces?: CountedAmount }
  | { readonly kind: 'count'; readonly counted: CountedAmount }
  | { readonly kind: 'uncount'; readonly counted: CountedAmount }
  | { readonly kind: 'add_grant'; readonly grant: GrantRecord }
  /** Holds only if the grant is not revoked, and has `uses` uses left. */
  | { readonly kind: 'use_grant'; readonly grant: GrantRecord; readonly uses: 0 | 1; readonly at: number };

/** What one commit writes, provided that the run is still at `before.run.version`. */
export interface Change {
  readonly before: RunState;
  readonly after: RunState;
  readonly steps: readonly StepRecord[];
  readonly approvals: readonly ApprovalRecord[];
  readonly bodies: readonly Body[];
  readonly events: readonly NewEvent[];
  /** The lease is being taken from a holder who may renew it first, so it must still be expired. */
  readonly needsExpiredLease: boolean;
  /** A side effect starts, so its owner must not be paused. */
  readonly needsNoPause: boolean;
  readonly shared: readonly SharedChange[];
  /** All the run's bodies are erased, and its steps' summaries with them. */
  readonly erasesBodies: boolean;
}

/** Edits a draft and touches nothing else, so it can be run again on fresher state. Several make one commit. */
export type Transition = (draft: Draft) => void;

/** Free text in the form that every database can hold. */
export function storable(text: string, maxCharacters = 4000): string {
  return clip(text, maxCharacters).toWellFormed().replaceAll('\0', '\ufffd');
}

export class Draft {
  run: RunRecord;
  approval: ApprovalRecord | undefined;
  budget: BudgetRecord | undefined;
  needsExpiredLease = false;
  needsNoPause = false;
  erasesBodies = false;
  readonly shared: SharedChange[] = [];
  /** In whole milliseconds, which is what every database holds. */
  readonly now: number;
  readonly newId: () => string;

  readonly #before: RunState;
  #step: StepRecord | undefined;
  readonly #steps = new Map<number, StepRecord>();
  readonly #approvals = new Map<string, ApprovalRecord>();
  readonly #bodies: Body[] = [];
  readonly #events: NewEvent[] = [];

  constructor(state: RunState, { now, newId }: Sources) {
    this.#before = state;
    this.run = state.run;
    this.#step = state.step;
    this.approval = state.approval;
    this.budget = state.budget;
    this.now = Math.floor(now);
    this.newId = newId;
  }

  get latestStep(): StepRecord | undefined {
    return this.#step;
  }

  /** The latest step, for a transition that cannot be reached without one. */
  get step(): StepRecord {
    if (!this.#step) throw new Error(`run ${this.run.id} has no step`);
    return this.#step;
  }

  updateRun(fields: Partial<RunRecord>): void {
    this.run = { ...this.run, ...fields };
  }

  putStep(step: StepRecord): void {
    this.#step = step;
    this.#steps.set(step.index, step);
  }

  updateStep(fields: Partial<StepRecord>): void {
    this.putStep({ ...this.step, ...fields });
  }

  putApproval(approval: ApprovalRecord): void {
    this.approval = approval;
    this.#approvals.set(approval.id, approval);
  }

  /** Keeps JSON text as a body, and gives its digest. `value` is what the text was made from, frozen. */
  addBody(stepIndex: number, content: string, value?: Json, salt = this.newId()): string {
    const digest = bodyDigest(salt, content);
    this.#bodies.push({ runId: this.run.id, stepIndex, digest, salt, content, value });
    return digest;
  }

  /** Undefined members of `payload` are left out. */
  emit<Type extends EventType>(type: Type, payload: EventPayloads[Type], stepId = ''): void {
    const at = this.#events[0]?.at ?? new Date(this.now).toISOString();
    this.#events.push({ runId: this.run.id, stepId, at, type, payloadJson: JSON.stringify(payload) });
  }

  /** Undefined when nothing happened: no state changes without an event. */
  finish(): Change | undefined {
    if (this.#events.length === 0) return undefined;
    const before = this.#before;
    const { budget } = this;
    return {
      before,
      after: {
        run: { ...this.run, version: before.run.version + 1 },
        step: this.#step,
        approval: this.approval,
        budget: budget && budget !== before.budget ? { ...budget, version: budget.version + 1 } : budget,
      },
      steps: [...this.#steps.values()],
      approvals: [...this.#approvals.values()],
      bodies: this.#bodies,
      events: this.#events,
      needsExpiredLease: this.needsExpiredLease,
      needsNoPause: this.needsNoPause,
      shared: this.shared,
      erasesBodies: this.erasesBodies,
    };
  }
}

/** The pure function from state and a transition to changes and events. */
export function plan(state: RunState, sources: Sources, transition: Transition): Change | undefined {
  const draft = new Draft(state, sources);
  transition(draft);
  return draft.finish();
}
