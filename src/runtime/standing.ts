// Reads what all runs share, as far as it bears on one call: a pause, the totals of caps, and standing grants.
import {
  ANY_ONE,
  grantIdOf,
  isAtLeast,
  isGrantSigned,
  isObject,
  isSafeRetry,
  MASK,
  replacedBy,
  secretsOf,
  touchesSensitive,
  type Charge,
  type GrantRecord,
  type GrantTerms,
  type JsonObject,
  type Judged,
  type PolicyVerdict,
  type Standing,
  type StepRecord,
  type ToolDefinition,
} from '../core/index.ts';
import { certainlyMeets, chargesOf, fromUnits, subjectsOf } from '../permissions/rules/index.ts';
import { creditFor } from '../store/index.ts';
import type { Runtime } from './options.ts';
import { verifierOf } from './signatures.ts';

export const NOTHING_SHARED: Standing = { isPaused: false, grant: undefined, charges: [], capRefusal: undefined };

/** A call that its policy allows, or would allow once it is approved. */
interface Permissible {
  readonly tool: ToolDefinition;
  readonly args: JsonObject;
  readonly verdict: PolicyVerdict;
  /** Absent for a call that begins its step. */
  readonly step: StepRecord | undefined;
}

export function permissible({ tool, verdict }: Judged, args: JsonObject, step?: StepRecord): Permissible | undefined {
  const mayRun = verdict.outcome === 'allow' || verdict.outcome === 'require_approval';
  return tool && mayRun ? { tool, args, verdict, step } : undefined;
}

async function refusalBy({ store }: Runtime, charge: Charge, used: number): Promise<string> {
  const { cap, amount, max } = charge;
  const roomAt = await store.caps.timeToFree(charge, used + amount - max);
  const when = roomAt === undefined ? '' : `; there will be room at ${new Date(roomAt).toISOString()}`;
  return `caps: ${cap}; ${fromUnits(used)} is used, so this call does not fit${when}`;
}

async function readCaps(
  runtime: Runtime,
  { tool, args, verdict, step }: Permissible,
): Promise<Pick<Standing, 'charges' | 'capRefusal'>> {
  const { store, caps } = runtime;
  const wanted = chargesOf(caps.get(tool.name) ?? [], subjectsOf(args, verdict), (by, group) =>
    touchesSensitive(by, tool.sensitive) ? MASK : secretsOf(args, tool.sensitive).redactText(group),
  );
  if (typeof wanted === 'string') return { charges: [], capRefusal: wanted };
  const charges: Charge[] = [];
  for (const each of wanted) {
    const { used, cutoff } = await store.caps.used({ ...each, cutoff: Math.floor(store.clock.now()) - each.perMs });
    const charge = { ...each, cutoff };
    const others = used - creditFor(step && isSafeRetry(step, tool) ? replacedBy(charge, step) : undefined, charge);
    if (others + charge.amount > charge.max)
      return { charges: [], capRefusal: await refusalBy(runtime, charge, others) };
    charges.push(charge);
  }
  return { charges, capRefusal: undefined };
}

/** Whether the call is held to no stricter rule than the one that the grant was signed under. */
function isNoStricter({ quorum, reviews }: PolicyVerdict, terms: GrantTerms): boolean {
  const [needed, signed] = [quorum ?? ANY_ONE, terms.quorum ?? ANY_ONE];
  if (!isAtLeast([signed], needed)) return false;
  return reviews.every((rule) => terms.reviews.includes(rule)) || !isAtLeast([needed], signed);
}

function fits(terms: GrantTerms, owner: string, { tool, args, verdict }: Permissible, now: number): boolean {
  const isSameTool =
    terms.owner === owner && terms.tool === tool.name && terms.tool_hash === tool.hash && terms.kind === verdict.kind;
  if (!isSameTool || !(now < Date.parse(terms.expires_at)) || !isNoStricter(verdict, terms)) return false;
  if (terms.no_other_arguments && !Object.keys(args).every((name) => Object.hasOwn(terms.when, name))) return false;
  return subjectsOf(args, verdict).every((subject) => certainlyMeets(terms.when, subject));
}

async function findGrant(runtime: Runtime, call: Permissible): Promise<GrantRecord | undefined> {
  const { store, name: owner } = runtime;
  const { tool, verdict, step } = call;
  if (verdict.outcome !== 'require_approval' || !verdict.grantable || step?.amended) return undefined;
  const now = Math.floor(store.clock.now());
  const live = await store.shared.liveGrantsFor(owner, tool.name, now);
  const verify = live.length > 0 ? await verifierOf(store, runtime.approversFile) : undefined;
  // The one that has paid for this call comes first, since it does not pay again.
  const hasPaid = ({ id }: GrantRecord): boolean => id === step?.grantId;
  return [...live.filter(hasPaid), ...live].find((grant) => {
    const { id, approvalId, terms, used } = grant;
    if (!isObject(terms) || (verify && !isGrantSigned(grant, verify)) || id !== grantIdOf(approvalId, terms))
      return false;
    return used + (hasPaid(grant) ? 0 : 1) <= (terms.uses ?? Infinity) && fits(terms, owner, call, now);
  });
}

/** Without `looksForPause` it takes it that there is none, which saves a read: the commit fails if there is one. */
export async function readStanding(runtime: Runtime, call: Permissible, looksForPause: boolean): Promise<Standing> {
  const isPaused =
    looksForPause && call.tool.effect !== 'read_only' && (await runtime.store.shared.isPaused(runtime.name));
  return { isPaused, ...(await readCaps(runtime, call)), grant: await findGrant(runtime, call) };
}
