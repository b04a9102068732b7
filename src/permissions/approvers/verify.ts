import {
  isObject,
  statementOf,
  type DatabaseIdentity,
  type DecisionRecord,
  type Signer,
  type Verify,
} from '../../core/index.ts';
import type { Approvers } from './file.ts';
import { isPasskeySignature } from './passkey.ts';
import { sshSignerOf } from './ssh.ts';

/** What Slack has buttons for. Its key can make no standing grant, and settle no doubt. */
const isTap = ({ answer, grant }: DecisionRecord): boolean => (answer === 'approve' || answer === 'reject') && !grant;

/** The approver who made `decision`, if its signature of `statement` is theirs, or was made for them in Slack. */
export function signerOf(approvers: Approvers, decision: DecisionRecord, statement: string): Signer | undefined {
  const { by, slack, signature } = decision;
  const approver = approvers.get(by);
  if (!approver) return undefined;
  if (slack !== undefined) {
    const isValid =
      slack === approver.slack &&
      isTap(decision) &&
      typeof signature === 'string' &&
      sshSignerOf(signature, statement, approvers.slackKeys) !== undefined;
    return isValid ? { name: approver.name, roles: approver.roles, viaSlack: true } : undefined;
  }
  const isValid =
    typeof signature === 'string'
      ? sshSignerOf(signature, statement, approver.ssh) !== undefined
      : isObject(signature) && isPasskeySignature(signature, statement, approver.passkeys);
  return isValid ? approver : undefined;
}

/** The statement is made anew from what the caller knows, so a signature cannot be moved to anything else (G11). */
export function verifierFor(approvers: Approvers, identity: DatabaseIdentity): Verify {
  return (subject, decision) => {
    try {
      return signerOf(approvers, decision, statementOf(identity, subject, decision));
    } catch {
      // A forged row can hold text that has no canonical form.
      return undefined;
    }
  };
}
