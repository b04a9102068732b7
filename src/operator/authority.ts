// Checks a decision's signature when it is made, so that whoever decides learns at once that it would not count. The
// process that runs the call checks again, against its own approvers file (G11).
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { resolve } from 'node:path';
import {
  AgentrtError,
  describeQuorum,
  mayHelp,
  missingFrom,
  needsAuthority,
  PAUSED,
  reopenApproval,
  signersOf,
  statementOf,
  votesFor,
} from '../core/index.ts';
import type {
  DatabaseIdentity,
  DecisionRecord,
  Quorum,
  Signature,
  StepRecord,
  Subject,
  Verify,
} from '../core/index.ts';
import { readApprovers, sshSignerOf, verifierFor, type Approvers } from '../permissions/approvers/index.ts';
import type { Store } from '../store/index.ts';

export interface Signing {
  /** The file of an SSH key to sign with: the private key, or the `.pub` of one that an agent holds. */
  readonly key?: string | undefined;
  /** A signature made elsewhere, of what `statementFor` gives. */
  readonly signature?: Signature | undefined;
  /** The path of the approvers file. By default that of the call's owner, if it is on this machine. */
  readonly approvers?: string | undefined;
}

/** A decision that is ready to be signed. */
export interface Unsigned {
  readonly identity: DatabaseIdentity;
  readonly subject: Subject;
  readonly record: Omit<DecisionRecord, 'signature'>;
  readonly quorum: Quorum | null;
  readonly step: StepRecord | undefined;
}

interface Signed {
  readonly record: DecisionRecord;
  readonly statement: string;
  readonly isVerified: boolean;
  readonly verify: Verify;
}

const notAuthorized = (problem: string): AgentrtError =>
  new AgentrtError('not_authorized', `${problem}; nothing was decided`);

/** A variable has no shell to fill in its `~`. */
export const keyPath = (typed: string): string => resolve(typed.replace(/^~(?=\/)/, homedir()));

// Loaded on demand, which keeps the commands that only read quick.
const signWith = async (key: string, statement: string): Promise<string> =>
  (await import('./ssh-keygen.ts')).signWithSsh(keyPath(key), statement);

/** The name of the approver whose key this is. Throws `not_authorized` if it is nobody's. */
export async function holderOf(key: string, file: string): Promise<string> {
  const fingerprint = await (await import('./ssh-keygen.ts')).fingerprintOf(keyPath(key));
  const holder = [...readApprovers(file).values()].find(({ ssh }) =>
    ssh.some((known) => known.fingerprint === fingerprint),
  );
  if (!holder) throw notAuthorized(`the key ${key} (${fingerprint}) is nobody's in ${file}`);
  return holder.name;
}

/** Throws unless this key can sign, and `file` lists it for Slack. */
export async function checkSlackKey(key: string, file: string): Promise<void> {
  const { slackKeys } = readApprovers(file);
  const trial = 'a trial, which decides nothing';
  if (sshSignerOf(await signWith(key, trial), trial, slackKeys)) return;
  const wayOut = 'add it with agentrt approvers slack --ssh KEY.pub';
  throw new AgentrtError('not_authorized', `${file} does not list the key ${key} for Slack; ${wayOut}`);
}

/** The approvers file of the step's owner, if it can be read from here. */
export function ownersFile(step: StepRecord | undefined): string | undefined {
  const file = step?.review?.approversFile;
  return typeof file === 'string' && existsSync(file) ? file : undefined;
}

/** With no approvers file at hand, all that can be told is that some key made the signature. */
function verifierWithoutFile(identity: DatabaseIdentity): Verify {
  return (subject, { signature, ...record }) => {
    const isSound =
      typeof signature === 'string' ? sshSignerOf(signature, statementOf(identity, subject, record)) : signature;
    return isSound ? { name: record.by, roles: undefined, viaSlack: record.slack !== undefined } : undefined;
  };
}

/** The best check of a step's signatures that can be made from here. */
export async function verifierAtHand(store: Store, step: StepRecord | undefined): Promise<Verify> {
  const [file, identity] = [ownersFile(step), await store.signingIdentity()];
  return file === undefined ? verifierWithoutFile(identity) : verifierFor(readApprovers(file), identity);
}

/** Whether the run's approval holds a signature of this person that approves it, and is valid as far as can be told here. */
export async function hasApproved(store: Store, runId: string, name: string): Promise<boolean> {
  const { step, approval } = await store.load(runId);
  if (!approval) return false;
  const signers = signersOf(approval, votesFor(approval.decisions, 'approve'), await verifierAtHand(store, step));
  return signers.some((signer) => signer.name === name);
}

/**
 * Makes the run's approval pending again if it is stored as approved without its signatures, as after a forgery or the
 * removal of a key. Its owner would do the same, but may not look before someone wants to decide.
 */
export async function reopenIfUnsigned(store: Store, runId: string): Promise<void> {
  const state = await store.load(runId);
  const { run, step, approval } = state;
  const isWaiting = run.status === 'WAITING_FOR_APPROVAL' && run.reason !== PAUSED;
  if (!isWaiting || !approval?.quorum || approval.status !== 'approved' || approval.spentAt !== null) return;
  const verify = await verifierAtHand(store, step);
  const valid = votesFor(approval.decisions, 'approve').filter((decision) => verify(approval, decision));
  if (missingFrom(approval.quorum, signersOf(approval, valid, verify)) === 0) return;
  const change = store.plan(state, (draft) => reopenApproval(draft, approval, valid));
  if (change) await store.commit(change);
}

function checkMayDecide(
  { by, answer, slack }: Unsigned['record'],
  quorum: Quorum,
  approvers: Approvers | undefined,
  file = '',
): void {
  // Nothing spends a resolution, so nothing would check it later.
  if (!approvers && answer !== 'approve')
    throw notAuthorized('to resolve this call, name the approvers file with -approvers');
  const signer = approvers ? approvers.get(by) : { name: by, roles: undefined };
  if (!signer) throw notAuthorized(`${by} is not an approver in ${file}`);
  if (!mayHelp(quorum, signer)) throw notAuthorized(`this call needs ${describeQuorum(quorum)}, and ${by} is not one`);
  if (slack !== undefined && !mayHelp(quorum, { ...signer, viaSlack: true }))
    throw notAuthorized(`this call needs ${describeQuorum(quorum)}, so ${by} cannot approve it in Slack`);
}

/** Throws `signature_required` or `not_authorized` if the decision needs a signature that counts, and has none. */
export async function sign({ identity, subject, record, quorum, step }: Unsigned, given: Signing): Promise<Signed> {
  // Where the call's owner has no approvers file, nothing would check a signature.
  const signing = quorum ? given : {};
  const needed = needsAuthority(record.answer) ? quorum : null;
  const isSigned = signing.key !== undefined || signing.signature !== undefined;
  if (needed && !isSigned) {
    const wayOut = 'sign with -key FILE or AGENTRT_KEY, or in the library with key or signature';
    throw new AgentrtError(
      'signature_required',
      `approval ${subject.id} needs the signature of ${describeQuorum(needed)}; ${wayOut}`,
    );
  }
  const file = isSigned ? (signing.approvers ?? ownersFile(step)) : undefined;
  const approvers = file === undefined ? undefined : readApprovers(file);
  if (needed) checkMayDecide(record, needed, approvers, file);

  const statement = statementOf(identity, subject, record);
  const signature = signing.key === undefined ? (signing.signature ?? null) : await signWith(signing.key, statement);
  const signed = { ...record, signature };
  const verify = approvers ? verifierFor(approvers, identity) : verifierWithoutFile(identity);
  if (!isSigned || verify(subject, signed))
    return { record: signed, statement, isVerified: isSigned && Boolean(approvers), verify };
  if (record.slack !== undefined)
    throw notAuthorized(`${file} does not let this key sign that for ${record.by} in Slack`);
  const key = typeof signature === 'string' && sshSignerOf(signature, statement);
  throw notAuthorized(
    key
      ? `the key ${key.fingerprint} is not one of ${record.by}'s in ${file}`
      : `the signature is not ${record.by}'s for this very decision`,
  );
}
