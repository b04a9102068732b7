// What a person decided, the statement that they sign for it, and the standing grant that it can carry (G11).
// docs/formats.md describes the statement, which is a public format.
import { canonical, hashOf } from './hash.ts';
import { isList, isObject, type Json } from './json.ts';
import type { Quorum, Signer } from './quorum.ts';

export const ANSWERS = ['approve', 'reject', 'reject_and_continue', 'happened', 'did_not_happen'] as const;
export type OperatorAnswer = (typeof ANSWERS)[number];

/** What a browser's `navigator.credentials.get` gave, each part in base64url. */
export interface PasskeyAssertion {
  readonly id: string;
  readonly authenticator_data: string;
  readonly client_data_json: string;
  readonly signature: string;
  /** For one of several decisions that were signed together: the hashes that lead from its statement to the challenge. */
  readonly batch?: readonly string[] | undefined;
}

/** Text is an SSH signature, as `ssh-keygen -Y sign` writes it. */
export type Signature = string | PasskeyAssertion;

/** Both ends are inclusive. */
export interface Bounds {
  readonly min?: number;
  readonly max?: number;
}

/** What one argument must be. A list holds patterns: prefixes of commands for `argv`, and globs for any other. */
export type ArgumentTest = readonly string[] | Bounds | { readonly is: Json };

/** Tests by the name of their argument. A call meets it if it meets them all. */
export type Condition = Readonly<Record<string, ArgumentTest>>;

/** All that a standing grant allows. It is signed as it stands, and so is in snake case. */
export interface GrantTerms {
  readonly owner: string;
  readonly tool: string;
  readonly tool_hash: string;
  readonly kind: string;
  readonly when: Condition;
  /** It covers no call with an argument that `when` does not name. */
  readonly no_other_arguments: boolean;
  /** RFC 3339. */
  readonly expires_at: string;
  /** The most calls that it covers; null for any number. */
  readonly uses: number | null;
  /** The quorum and the `review` rules of the call that it was made from. */
  readonly quorum: Quorum | null;
  readonly reviews: readonly string[];
}

/** One person's answer to an approval. */
export interface DecisionRecord {
  readonly by: string;
  readonly answer: OperatorAnswer;
  readonly note: string | null;
  readonly grant: GrantTerms | null;
  /** Their user id in Slack, if they answered there. The signature is then a server's, made for them. */
  readonly slack?: string | undefined;
  readonly signature: Signature | null;
}

/** The approval that a decision is about. */
export interface Subject {
  readonly id: string;
  readonly runId: string;
  readonly hash: string;
}

/** Tells one database from all others. */
export interface DatabaseIdentity {
  /** The hash of its first event, which an export shows too. */
  readonly log: string;
  /** Stands for the file or server that holds it, which no write to its tables can change. */
  readonly database: string;
}

export function statementOf(
  { log, database }: DatabaseIdentity,
  { id, runId, hash }: Subject,
  { answer, by, note, grant, slack }: Omit<DecisionRecord, 'signature'>,
): string {
  return canonical({ version: 1, log, database, run_id: runId, approval_id: id, hash, answer, by, note, grant, slack });
}

/** The person behind a decision, if its signature is valid. It never throws, whatever the decision holds. */
export type Verify = (subject: Subject, decision: DecisionRecord) => Signer | undefined;

/** A stored list of decisions. Whoever can write the database may have put anything there. */
export const decisionsIn = (stored: readonly DecisionRecord[]): DecisionRecord[] =>
  isList(stored) ? stored.filter((decision) => isObject(decision) && typeof decision.by === 'string') : [];

/** The different people who validly signed one of `decisions`. */
export function signersOf(subject: Subject, decisions: readonly DecisionRecord[], verify: Verify): Signer[] {
  const signers = decisions.flatMap((decision) => verify(subject, decision) ?? []);
  return [...new Map(signers.map((signer) => [signer.name, signer])).values()];
}

/** Those of `decisions` that give this answer. With `grant`, only those that make that very grant. */
export function votesFor(
  decisions: readonly DecisionRecord[],
  answer: OperatorAnswer,
  grant?: GrantTerms,
): DecisionRecord[] {
  return decisionsIn(decisions).filter(
    (decision) => decision.answer === answer && (!grant || canonical(decision.grant) === canonical(grant)),
  );
}

export const grantIdOf = (approvalId: string, terms: GrantTerms): string => hashOf([approvalId, terms]).slice(0, 32);
