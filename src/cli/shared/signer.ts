// Who decides, and with which key, for the commands and for `ask`'s prompt.
import { describeQuorum } from '../../core/index.ts';
import { approversFileOf, holderOf, type Decided } from '../../operator/index.ts';
import { approversPath, nearestProject } from '../../project/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';

export interface SignerChoice {
  readonly by?: string | undefined;
  readonly key?: string | undefined;
  readonly approvers?: string | undefined;
}

export const defaultName = (): string => process.env['USER'] || 'operator';

/** Fills in what was not given. `AGENTRT_KEY` is used only where a signature `isNeeded`, since signing can take a touch. */
export async function signerFor(
  store: Store,
  shown: Approval,
  given: SignerChoice,
  isNeeded = true,
): Promise<SignerChoice & { by: string }> {
  const key = given.key ?? ((isNeeded && shown.quorum && process.env['AGENTRT_KEY']) || undefined);
  if (key === undefined) return { by: given.by ?? defaultName() };
  const approvers =
    given.approvers ??
    (process.env['AGENTRT_APPROVERS'] || (await approversFileOf(store, shown.runId))) ??
    approversPath(nearestProject().agentsDir);
  return {
    key,
    approvers,
    by: given.by ?? (approvers && shown.quorum ? await holderOf(key, approvers) : defaultName()),
  };
}

/** What came of a decision, in a line. Not sanitised. */
export function decisionLine({ id, status, decidedBy, missing, quorum, signatures }: Decided): string {
  if (missing === 0 || !quorum) return `approval ${id}: ${status} by ${decidedBy}`;
  const signed = signatures.map(({ by }) => by).join(', ');
  return `approval ${id}: signed by ${signed}; ${missing} more ${missing === 1 ? 'is' : 'are'} missing, of ${describeQuorum(quorum)}`;
}
