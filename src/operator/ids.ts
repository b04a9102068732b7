import { AgentrtError, clip } from '../core/index.ts';
import type { Store } from '../store/index.ts';
import { unattendedIdOf, unattendedRuns } from './unattended.ts';

const MAX_CANDIDATES = 20;
const ID_LENGTH = 32;
const NOT_FOUND = { run: 'run_not_found', approval: 'approval_not_found', grant: 'grant_not_found' };

/** Up to 20 ids, and how many more there are. */
export function nameCandidates(ids: readonly string[], total: number): string {
  const named = ids.slice(0, MAX_CANDIDATES);
  return named.join(', ') + (total > named.length ? ` and ${total - named.length} more` : '');
}

async function idsStartingWith(store: Store, what: keyof typeof NOT_FOUND, prefix: string): Promise<string[]> {
  const unattended = what === 'approval' ? await unattendedRuns(store) : [];
  const unstored = unattended.flatMap((state) => unattendedIdOf(store, state) ?? []);
  const stored = await store.read.idsStartingWith(`${what}s`, prefix, 6);
  return [...new Set([...stored, ...unstored.filter((id) => id.startsWith(prefix))])];
}

/** The one run, approval or standing grant whose id starts with `prefix`, in any letter case. */
export async function resolveId(store: Store, what: keyof typeof NOT_FOUND, prefix: string): Promise<string> {
  const typed = prefix.toLowerCase();
  const wellFormed = /^[0-9a-f]+$/.test(typed) && typed.length <= ID_LENGTH;
  const [id, ...others] = wellFormed ? await idsStartingWith(store, what, typed) : [];
  if (id === undefined) {
    throw new AgentrtError(NOT_FOUND[what], `there is no ${what} ${clip(prefix, 80)} in ${store.location}`);
  }
  if (others.length === 0) return id;
  const some = [id, ...others].slice(0, 5).join(', ') + (others.length > 4 ? ' and more' : '');
  throw new AgentrtError('ambiguous_id', `more than one ${what} starts with ${prefix} (${some}); give more of the id`);
}

/** The owner that a person means: the name as typed, or the agent or proxied server of that name. Undefined if none has a run. */
export async function resolveOwner(store: Store, typed: string): Promise<string | undefined> {
  for (const owner of [typed, `agent/${typed}`, `hook/${typed}`, `proxy:${typed}`]) {
    if ((await store.read.filteredRuns({ owner }, Number.MAX_SAFE_INTEGER, { limit: 1, offset: 0 })).length > 0)
      return owner;
  }
  return undefined;
}
