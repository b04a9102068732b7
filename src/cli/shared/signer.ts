// Who decides, and with which key, for the commands and for `ask`'s prompt.
import { existsSync } from 'node:fs';
import { describeQuorum } from '../../core/index.ts';
import { readText } from '../../disk/index.ts';
import { approversFileOf, keyPath, type Decided } from '../../operator/index.ts';
import { parseSshKey, readApprovers } from '../../permissions/approvers/index.ts';
import { approversPath, nearestProject } from '../../project/index.ts';
import type { Approval } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';

export interface SignerChoice {
  readonly by?: string | undefined;
  readonly key?: string | undefined;
  readonly approvers?: string | undefined;
}

export const defaultName = (): string => process.env['USER'] || 'operator';

/** The approver whom the file lists with this key's public half, if that lies beside it. */
function holderOf(key: string, file: string): string | undefined {
  const path = keyPath(key.endsWith('.pub') ? key : `${key}.pub`);
  if (!existsSync(path)) return undefined;
  const approvers = [...readApprovers(file).values()];
  try {
    const { fingerprint } = parseSshKey(readText(path));
    return approvers.find(({ ssh }) => ssh.some((known) => known.fingerprint === fingerprint))?.name;
  } catch {
    // Signing will say what is wrong with the key.
    return undefined;
  }
}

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
  return { key, approvers, by: given.by ?? (approvers && holderOf(key, approvers)) ?? defaultName() };
}

/** What came of a decision, in a line. Not sanitised. */
export function decisionLine({ id, status, decidedBy, missing, quorum, signatures }: Decided): string {
  if (missing === 0 || !quorum) return `approval ${id}: ${status} by ${decidedBy}`;
  const signed = signatures.map(({ by }) => by).join(', ');
  return `approval ${id}: signed by ${signed}; ${missing} more ${missing === 1 ? 'is' : 'are'} missing, of ${describeQuorum(quorum)}`;
}
