// Calls in doubt that no process looks after (G4). Their approvals are shown before they are stored, so that a command
// which only reads can list them. Deciding one, or a sweep, stores it.
import {
  askAboutUnattended,
  backoffLeftMs,
  codeOf,
  isIntact,
  mayHaveActed,
  unattendedApprovalId,
  type Change,
  type Observer,
} from '../core/index.ts';
import { readApproval, type Approval } from '../runtime/index.ts';
import type { LoadedRun, Store } from '../store/index.ts';

/** The id that the run's approval will have, if its call is in doubt and unattended. */
export function unattendedIdOf(store: Store, { run, step, leaseLeftMs }: LoadedRun): string | undefined {
  if (run.status !== 'RUNNING' || !step || leaseLeftMs > 0) return undefined;
  const isInDoubt = (step.status === 'executing' || step.status === 'interrupted') && mayHaveActed(step);
  return isInDoubt && backoffLeftMs(step, store.clock.now()) === 0 ? unattendedApprovalId(step) : undefined;
}

/** Oldest first. */
export async function unattendedRuns(store: Store): Promise<LoadedRun[]> {
  return (await store.read.unheldChanges()).filter((state) => unattendedIdOf(store, state) !== undefined);
}

/** Undefined if what is stored of the call was altered or lost, which a new approval must not vouch for (G2). */
async function planQuestion(store: Store, state: LoadedRun): Promise<Change | undefined> {
  const { run, step, approval } = state;
  if (!step || (approval && !isIntact(run, step, approval))) return undefined;
  const bodies = await store.read.bodiesOf(step, [approval?.capability, approval?.presentation]);
  try {
    return store.plan(state, (draft) => askAboutUnattended(draft, bodies));
  } catch (error) {
    if (codeOf(error) === 'body_altered' || codeOf(error) === 'body_erased') return undefined;
    throw error;
  }
}

/** The approval that an unattended run waits on, as it will be once it is stored. */
export async function unattendedApproval(store: Store, state: LoadedRun): Promise<Approval | undefined> {
  const id = unattendedIdOf(store, state);
  if (id === undefined) return undefined;
  const change = await planQuestion(store, state);
  const { run, step, approval } = change?.after ?? state;
  if (!step || !approval) return undefined;
  const shown = await readApproval(store, { run, step, approval }, change?.bodies);
  if (change) return shown;
  const unread = shown.unread ?? 'its stored terms were altered';
  return { ...shown, id, status: 'pending', interrupted: true, unread };
}

/** Stores that approval, unless the run has moved on or its lease was renewed since it was read. */
export async function storeUnattended(store: Store, state: LoadedRun, observer?: Observer): Promise<void> {
  const change = unattendedIdOf(store, state) && (await planQuestion(store, state));
  if (change) await store.commit(change, observer);
}
