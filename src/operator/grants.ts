// Standing grants: proposing one, listing them, and ending one. A grant is made by approving a call with its terms.
import {
  AgentrtError,
  canonical,
  counted,
  decisionsIn,
  describeQuorum,
  didYouMean,
  isGrantSigned,
  isObject,
  messageOf,
  touchesSensitive,
} from '../core/index.ts';
import type { Condition, GrantRecord, GrantTerms, JsonObject, StepRecord } from '../core/index.ts';
import {
  describeCondition,
  fieldFrom,
  mismatchOf,
  parseDuration,
  proposeRule,
  readCondition,
  valuesAt,
  type When,
} from '../permissions/rules/index.ts';
import { invalid, refuseMisspelt, type Approval } from '../runtime/index.ts';
import type { Store } from '../store/index.ts';
import { getApproval } from './approvals.ts';
import { actorOf, checkAttribution, type Attribution } from './attribution.ts';
import { verifierAtHand } from './authority.ts';
import { formatTime } from './format.ts';
import { sharedEvent } from './pause.ts';

const MAX_RULE_CHARACTERS = 16_000;

export interface GrantOptions {
  readonly runId: string;
  readonly approvalId: string;
  /** How long it lasts: `30m`, `8h`, `7d`. */
  readonly for: string;
  /** The most later calls that it covers. */
  readonly uses?: number | undefined;
  /** By default the call's folder or command prefix, or else its very arguments. */
  readonly when?: When | undefined;
}

const notGrantable = (why: string): AgentrtError =>
  new AgentrtError('not_grantable', `there can be no standing grant for this call: ${why}`);

/** The part of a grant's terms that follows from the call. Throws `not_grantable`. */
function termsFrom(
  step: StepRecord | undefined,
  shown: Approval,
): Omit<GrantTerms, 'when' | 'no_other_arguments' | 'expires_at' | 'uses'> {
  if (shown.interrupted || step?.review?.repeatsDoubt) throw notGrantable('it may already have taken effect');
  if (shown.originalArgs !== null) throw notGrantable('it was amended');
  if (!step?.review?.grantable) throw notGrantable('its policy wants each such call approved by itself');
  const { owner, tool, kind, quorum } = shown;
  return { owner, tool, tool_hash: step.toolHash ?? '', kind, quorum, reviews: step.review.reviews };
}

const typeOf = (value: unknown): string | undefined => (value === undefined ? undefined : typeof value);

function checkCondition(given: When | Condition, step: StepRecord | undefined, args: JsonObject): Condition {
  if (!isObject(given)) throw invalid('when must be an object, as in { usd: { max: 100 } }');
  const when = Object.keys(given).length === 0 ? {} : readCondition(fieldFrom(given));
  const known = [
    ...Object.keys(args),
    ...(step?.review?.paths ? ['path'] : []),
    ...(step?.review?.commands ? ['argv'] : []),
  ];
  for (const [name, test] of Object.entries(when)) {
    if (touchesSensitive(name, step?.review?.sensitive ?? []))
      throw invalid(
        `a grant's rule goes on the log, so it cannot test the sensitive ${name}; give a rule on other arguments`,
      );
    const mismatch = mismatchOf(name, test, valuesAt(args, name).map(typeOf)[0]);
    if (mismatch) throw invalid(mismatch);
    if (known.includes(name) || known.includes(name.replace(/\..*/s, ''))) continue;
    throw invalid(`this call has no argument ${name}; ${didYouMean(name, known)}`);
  }
  if (canonical(when).length > MAX_RULE_CHARACTERS)
    throw invalid(`a grant's rule is at most ${MAX_RULE_CHARACTERS} characters`);
  return when;
}

function checkUses(uses: number | null): number | null {
  if (uses === null || (Number.isSafeInteger(uses) && uses > 0)) return uses;
  throw invalid('uses must be a whole number above 0');
}

function expiryAfter(store: Store, duration: string): string {
  try {
    return new Date(Math.floor(store.clock.now()) + parseDuration(String(duration))).toISOString();
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

/** Throws unless these are terms that `proposeGrant` could have given for this call. */
export function checkGrant(store: Store, step: StepRecord | undefined, shown: Approval, terms: GrantTerms): GrantTerms {
  const endsAt = isObject(terms) ? Date.parse(terms.expires_at) : NaN;
  if (!(endsAt > store.clock.now() && endsAt <= Date.parse(expiryAfter(store, '366d')))) {
    throw invalid('grant must be what proposeGrant gave, and must not have ended yet');
  }
  const checked = {
    ...termsFrom(step, shown),
    when: checkCondition(terms.when, step, shown.args as JsonObject),
    no_other_arguments: terms.no_other_arguments === true,
    expires_at: new Date(endsAt).toISOString(),
    uses: checkUses(terms.uses),
  };
  if (canonical(checked) !== canonical(terms)) throw invalid('grant must be what proposeGrant gave for this approval');
  return checked;
}

/**
 * The terms of a standing grant for calls like a pending one. Show them, and pass them as `grant` to `approveShown`.
 * A quorum must all sign the same terms, so where another person has proposed some that fit these options, it gives those.
 */
export async function proposeGrant(store: Store, options: GrantOptions): Promise<GrantTerms> {
  refuseMisspelt(options, ['uses', 'when']);
  const shown = await getApproval(store, options.runId, options.approvalId);
  const { step, approval } = await store.load(options.runId);
  const args = shown.args as JsonObject;
  const common = termsFrom(step, shown);
  const [expires, uses] = [expiryAfter(store, options.for), checkUses(options.uses ?? null)];
  const when = options.when && checkCondition(options.when, step, args);

  const begun = decisionsIn(approval?.decisions ?? []).findLast(({ grant }) => isObject(grant))?.grant;
  const isAsAsked =
    begun && (!when || canonical(when) === canonical(begun.when)) && (uses === null || uses === begun.uses);
  const isInTime = begun && begun.expires_at <= expires && Date.parse(begun.expires_at) > store.clock.now();
  if (isAsAsked && isInTime) return checkGrant(store, step, shown, begun);

  const rule = when ? { when, noOtherArguments: false } : proposeRule(args, step?.review ?? {});
  if (!rule) throw invalid("this call's arguments are too long to be a rule; give one with -when");
  return checkGrant(store, step, shown, {
    ...common,
    when: rule.when,
    no_other_arguments: rule.noOtherArguments,
    expires_at: expires,
    uses,
  });
}

/** What the grant covers, in words. */
export function describeGrantRule({ when, no_other_arguments: isExact }: GrantTerms): string {
  return `${describeCondition(when)}${isExact ? ', with no other arguments' : ''}`;
}

/** What a person reads before they sign a grant, a line at a time. Not sanitised. */
export function grantLines(terms: GrantTerms): string[] {
  const { owner, tool, uses, expires_at: expires, quorum, reviews } = terms;
  return [
    `STANDING GRANT  ${owner} may call ${tool} unasked`,
    `rule    ${describeGrantRule(terms)}`,
    ...reviews.map((rule) => `even under  ${rule}`),
    `until   ${formatTime(expires)}${uses === null ? '' : `, for at most ${counted(uses, 'more call')}`}`,
    ...(quorum ? [`needs   ${describeQuorum(quorum)}`] : []),
  ];
}

export interface GrantSummary extends GrantTerms {
  readonly id: string;
  /** An `unsigned` one covers nothing while its signatures do not count, as when a signer has left the approvers file. */
  readonly status: 'active' | 'unsigned' | 'used_up' | 'expired' | 'revoked';
  /** How many calls it has covered. */
  readonly used: number;
  readonly last_used_at: string | null;
  readonly granted_by: readonly string[];
  readonly granted_at: string;
  readonly run_id: string;
  readonly revoked_by: string | null;
}

function summarizeGrant(grant: GrantRecord, now: number): GrantSummary {
  const { id, terms, used, lastUsedAt, revokedAt, expiresAt } = grant;
  const ended =
    revokedAt !== null ? 'revoked' : used >= (terms.uses ?? Infinity) ? 'used_up' : expiresAt <= now && 'expired';
  return {
    id,
    status: ended || 'active',
    ...terms,
    used,
    last_used_at: lastUsedAt === null ? null : new Date(lastUsedAt).toISOString(),
    granted_by: decisionsIn(grant.decisions).map(({ by }) => by),
    granted_at: new Date(grant.createdAt).toISOString(),
    run_id: grant.runId,
    revoked_by: grant.revokedBy,
  };
}

async function lacksSignatures(store: Store, grant: GrantRecord): Promise<boolean> {
  if (!grant.terms.quorum) return false;
  const [origin] = await store.read.approvals({ id: grant.approvalId }, { limit: 1, offset: 0 });
  return !isGrantSigned(grant, await verifierAtHand(store, origin?.step));
}

/** The standing grants that have not ended, or with `all` every one, oldest first. */
export async function listGrants(
  store: Store,
  { all = false }: { readonly all?: boolean } = {},
): Promise<GrantSummary[]> {
  const now = store.clock.now();
  const listed: GrantSummary[] = [];
  for (const grant of await store.shared.grantsExpiringAfter(all ? -1 : Math.floor(now))) {
    const summary = summarizeGrant(grant, now);
    if (summary.status === 'active')
      listed.push((await lacksSignatures(store, grant)) ? { ...summary, status: 'unsigned' } : summary);
    else if (all) listed.push(summary);
  }
  return listed;
}

/** Ends a standing grant at once. Revoking it again changes nothing. Throws `grant_not_found`. */
export async function revokeGrant(
  store: Store,
  { id, ...attribution }: Attribution & { readonly id: string },
): Promise<GrantSummary> {
  checkAttribution(attribution);
  const { by, note } = attribution;
  const isId = typeof id === 'string' && /^[0-9a-f]{32}$/.test(id);
  const event = sharedEvent(store, 'grant.revoked', { grant_id: id, ...actorOf(by), note });
  if (isId) await store.shared.revoke(id, Date.parse(event.at), by, event);
  const grant = isId && (await store.shared.grant(id));
  if (!grant) throw new AgentrtError('grant_not_found', `there is no such standing grant in ${store.location}`);
  return summarizeGrant(grant, store.clock.now());
}
