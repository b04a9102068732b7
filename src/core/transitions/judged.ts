// All that is known of a call when its verdict is applied.
import type { Verify } from '../decisions.ts';
import type { Quorum } from '../quorum.ts';
import type { GrantRecord } from '../records.ts';
import type { Secrets } from '../secrets.ts';
import type { PolicyDecision, ShellCommand, ToolDefinition } from '../tool.ts';
import type { Charge } from './draft.ts';
import type { BothTerms, Terms } from './terms.ts';

/** A policy's decision, checked and with its defaults. */
export interface PolicyVerdict extends Terms {
  readonly outcome: PolicyDecision['outcome'];
  readonly reason: string | null;
  readonly quorum: Quorum | null;
  readonly grantable: boolean;
  readonly reviews: readonly string[];
  readonly paths: readonly string[] | null;
  readonly commands?: readonly ShellCommand[] | undefined;
  readonly repeatsDoubt: boolean;
}

export type Verdict =
  | PolicyVerdict
  /** The policy threw or gave no decision. */
  | { readonly outcome: 'error'; readonly reason: string }
  /** The call never reached the policy. */
  | { readonly outcome: 'unknown_tool' | 'invalid_arguments'; readonly reason: string };

export interface Judged {
  readonly tool: ToolDefinition | undefined;
  readonly secrets: Secrets;
  readonly verdict: Verdict;
  /** Null where there is none. */
  readonly approversFile: string | null;
  /** The terms of the step's latest approval. */
  readonly approvalTerms?: BothTerms | undefined;
  /** Checks the signatures on that approval against the approvers file. */
  readonly verify?: Verify | undefined;
  /** For an amended call, the call that it replaced. */
  readonly original?: Judged | undefined;
}

/** What all runs share, as it was last read. A commit that relies on it checks it again. */
export interface Standing {
  readonly isPaused: boolean;
  /** A standing grant that covers the call. */
  readonly grant: GrantRecord | undefined;
  readonly charges: readonly Charge[];
  /** Why a cap does not let the call through. */
  readonly capRefusal: string | undefined;
}
