// How many of which people a call needs (G11).
import { isList, isObject } from './json.ts';
import { canonical } from './hash.ts';
import { counted, didYouMean } from './text.ts';

export interface Quorum {
  /** How many different people. */
  readonly count: number;
  /** Each of them has this role. */
  readonly role?: string;
  /** Approvers who do not count, such as whoever asked. */
  readonly except?: readonly string[];
  /** Each signs with a key of their own, so that a tap in Slack does not count. */
  readonly own_key?: boolean;
  /** Further quorums that must be met too. One person can count toward several. */
  readonly also?: readonly Quorum[];
}

/** Someone whose signature is valid. */
export interface Signer {
  readonly name: string;
  /** Undefined where no approvers file is at hand. The process that spends the approval has one. */
  readonly roles: readonly string[] | undefined;
  /** The key is not theirs: a server signed for them, on their tap in Slack. */
  readonly viaSlack?: boolean;
}

export const ANY_ONE: Quorum = { count: 1 };
const MAX_COUNT = 100;
const MEMBERS = ['count', 'role', 'except', 'own_key', 'also'];

/** Names and roles are the same in any letter case. */
export const foldName = (name: string): string => name.trim().normalize().toLowerCase();

const partsOf = ({ also = [], ...first }: Quorum): Quorum[] => [first, ...also];

function implies(strict: Quorum, { count, role, except = [], own_key: ownKey }: Quorum): boolean {
  if (ownKey && !strict.own_key) return false;
  const hasRole = role === undefined || strict.role === role;
  const mayNotCount = except.filter((name) => !strict.except?.includes(name));
  return hasRole && strict.count - mayNotCount.length >= count;
}

/** Whether all who meet `quorums` together also meet `other`. */
export function isAtLeast(quorums: readonly Quorum[], other: Quorum): boolean {
  const parts = [ANY_ONE, ...quorums.flatMap(partsOf)];
  return partsOf(other).every((wanted) => parts.some((part) => implies(part, wanted)));
}

/** The quorum that is met when all of these are. Their order makes no difference. */
export function allOf(quorums: readonly Quorum[]): Quorum {
  const byText = new Map(quorums.flatMap(partsOf).map((part) => [canonical(part), part]));
  const parts = [...byText.keys()].sort().flatMap((text) => byText.get(text) ?? []);
  const needed = parts.filter((part) => !parts.some((other) => other !== part && implies(other, part)));
  const [first = ANY_ONE, ...also] = needed.sort((a, b) => b.count - a.count);
  return also.length > 0 ? { ...first, also } : first;
}

function countsToward({ role, except, own_key: ownKey }: Quorum, { name, roles, viaSlack }: Signer): boolean {
  if (ownKey && viaSlack) return false;
  return !except?.includes(name) && (role === undefined || roles === undefined || roles.includes(role));
}

/** Whether this person's signature is of any use. */
export const mayHelp = (quorum: Quorum, signer: Signer): boolean =>
  partsOf(quorum).some((part) => countsToward(part, signer));

/** The fewest people that must still sign. `signers` are different people. */
export function missingFrom(quorum: Quorum, signers: readonly Signer[]): number {
  const missing = partsOf(quorum).map((part) => part.count - signers.filter((one) => countsToward(part, one)).length);
  return Math.max(0, ...missing);
}

export function describeQuorum(quorum: Quorum): string {
  const describe = ({ count, role, except = [], own_key: ownKey }: Quorum): string =>
    `${counted(count, 'approver')}${role ? ` with the role ${role}` : ''}` +
    (except.length > 0 ? ` other than ${except.join(', ')}` : '') +
    (ownKey ? ` signing with their own ${count === 1 ? 'key' : 'keys'}` : '');
  // Where anyone counts toward the largest part, those who meet the others are among them.
  const isAnyone = !quorum.role && !quorum.except && !quorum.own_key;
  const [first, ...others] = partsOf(quorum).map(describe);
  return others.length === 0 ? `${first}` : `${first}, ${isAnyone ? 'including' : 'and'} ${others.join(', and ')}`;
}

const isName = (value: unknown): value is string =>
  typeof value === 'string' && value.trim() !== '' && value.length <= 200;

/** A quorum as a policy gave it, in its one spelling. A number is a count. Throws if it is anything else. */
export function checkQuorum(given: unknown): Quorum {
  const quorum = typeof given === 'number' ? { count: given } : given;
  if (!isObject(quorum)) throw new Error('a quorum is { count, role, except, own_key }');
  const unknown = Object.keys(quorum).find((key) => !MEMBERS.includes(key));
  if (unknown !== undefined) throw new Error(`a quorum has no ${unknown}; ${didYouMean(unknown, MEMBERS)}`);
  const { count = 1, role, except = [], own_key: ownKey = false, also = [] } = quorum;
  if (typeof count !== 'number' || !Number.isInteger(count) || count < 1 || count > MAX_COUNT) {
    throw new Error(`a quorum's count is a whole number from 1 to ${MAX_COUNT}`);
  }
  if (role !== undefined && !isName(role)) throw new Error("a quorum's role is one name");
  const excepted = isList(except) ? except : [except];
  if (!excepted.every(isName)) throw new Error("a quorum's except is a list of names");
  if (typeof ownKey !== 'boolean') throw new Error("a quorum's own_key is true or false");
  if (!isList(also)) throw new Error("a quorum's also is a list of quorums");
  const names = [...new Set(excepted.map(foldName))].sort();
  const first = {
    count,
    ...(role && { role: foldName(role) }),
    ...(names.length > 0 && { except: names }),
    ...(ownKey && { own_key: true }),
  };
  return allOf([first, ...also.map(checkQuorum)]);
}
