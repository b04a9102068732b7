import type { Verify } from '../core/index.ts';
import { readApprovers, verifierFor } from '../permissions/approvers/index.ts';
import type { Store } from '../store/index.ts';

/** Checks decisions in this database against the approvers file as it is now. Throws `invalid_approvers`. */
export async function verifierOf(store: Store, file: string | null): Promise<Verify | undefined> {
  return file === null ? undefined : verifierFor(readApprovers(file), await store.signingIdentity());
}
