import {
  isObject,
  statementOf,
  type DatabaseIdentity,
  type Signature,
  type Signer,
  type Verify,
} from '../../core/index.ts';
import type { Approvers } from './file.ts';
import { isPasskeySignature } from './passkey.ts';
import { sshSignerOf } from './ssh.ts';

/** The approver `name`, if this is their signature of `statement`. */
export function signerOf(
  approvers: Approvers,
  name: string,
  statement: string,
  signature: Signature | null | undefined,
): Signer | undefined {
  const approver = approvers.get(name);
  if (!approver) return undefined;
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
      return signerOf(approvers, decision.by, statementOf(identity, subject, decision), decision.signature);
    } catch {
      // A forged row can hold text that has no canonical form.
      return undefined;
    }
  };
}
