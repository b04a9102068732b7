// What the page and its server say to each other. They ship together, so this is no public format.
import type { GrantTerms, JsonObject, OperatorAnswer, PasskeyAssertion } from '../core/index.ts';
import type { GrantSummary, RunSummary } from '../operator/index.ts';

export type { CapRoom, Json, JsonObject, OperatorAnswer, PasskeyAssertion } from '../core/index.ts';
export type { RunSummary, Stats } from '../operator/index.ts';
export type {
  ChainState,
  DiffLine,
  Explanation,
  Field,
  FileDiff,
  Headline,
  Holdups,
  InboxItem,
  InboxPage,
  Moment,
  Origin,
  Transcript,
  TranscriptStep,
  WaitingCount,
} from '../operator/inbox/index.ts';

export interface Visitor {
  /** The addresses at which the page works. Links that leave this machine use the first. */
  readonly origins: readonly string[];
  readonly has_approvers: boolean;
  /** Null until they have signed in. */
  readonly session: {
    /** Null if they came by a link. */
    readonly name: string | null;
    readonly passkey_id: string | null;
    /** What the log calls them. */
    readonly by: string;
    readonly database: string;
    readonly approvers_file: string | null;
  } | null;
}

export interface Decision {
  readonly run_id: string;
  readonly approval_id: string;
  readonly hash: string;
  readonly answer: OperatorAnswer;
  readonly note?: string | undefined;
  readonly args?: JsonObject | undefined;
  readonly grant?: GrantTerms | undefined;
  readonly signature?: PasskeyAssertion | undefined;
}

export interface Problem {
  readonly code: string;
  readonly message: string;
}

/** What one touch signs. Each decision has its path, or else the reason why it can no longer be made. */
export interface Challenge {
  readonly challenge: string;
  readonly parts: readonly ({ readonly batch: readonly string[] } | { readonly problem: Problem })[];
}

/** `approval_id` is a new one after an amendment. */
export type Outcome = { readonly approval_id: string; readonly missing: number } | { readonly problem: Problem };

export interface ProposedGrant {
  readonly terms: GrantTerms;
  /** What it covers, in words. */
  readonly rule: string;
}

export type WordedGrant = GrantSummary & Pick<ProposedGrant, 'rule'>;

export interface RunsPage {
  readonly runs: readonly RunSummary[];
  readonly total: number;
}
