import { describeQuorum, missingFrom, type Signer } from '../core/index.ts';
import { readApprovers, type Approvers } from '../permissions/approvers/index.ts';
import type { Declaration } from '../permissions/index.ts';
import type { Project } from '../project/index.ts';
import { approversFileFor } from '../tools/index.ts';

/** Those who have some way to sign, each by the best that they have. */
const ableToSign = (approvers: Approvers): Signer[] =>
  [...approvers.values()].flatMap(({ name, roles, ssh, passkeys, slack }) => {
    const viaSlack = ssh.length + passkeys.length === 0;
    return !viaSlack || (slack && approvers.slackKeys.length > 0) ? { name, roles, viaSlack } : [];
  });

/** A warning for each `review` rule whose quorum nobody could meet, or that leaves out someone who is not there. */
export function quorumWarnings(declaration: Declaration, project: Pick<Project, 'root' | 'agentsDir'>): string[] {
  const file = approversFileFor(declaration, project);
  const withKeys = file === undefined ? [] : ableToSign(readApprovers(file));
  return declaration.review.flatMap(({ tool, quorum, line }) => {
    const stranger = quorum?.except?.find((name) => !withKeys.some((approver) => approver.name === name));
    if (file && stranger)
      return `${declaration.file} line ${line}: except names ${stranger}, who is no approver, so it leaves nobody out`;
    if (!quorum || missingFrom(quorum, withKeys) === 0) return [];
    const problem = file === undefined ? 'there is no approvers file, so such calls fail' : 'there are not that many';
    return `${declaration.file} line ${line}: ${tool} needs ${describeQuorum(quorum)}, and ${problem}; see agentrt approvers add`;
  });
}
