import { AgentrtError, clip } from '../core/index.ts';
import type { Store } from '../store/index.ts';
import { unattendedIdOf, unattendedRuns } from './unattended.ts';

const MAX_CANDIDATES = 20;
const ID_LENGTH = 32;

/** Up to 20 ids, and how many more there are. */
export function nameCandidates(ids: readonly string[], total: number): string {
  const named = ids.slice(0, MAX_CANDIDATES);
  return named.join(', ') + (total > named.length ? ` and ${total - named.length} more` : '');
}

async function idsStartingWith(store: Store, what: 'run' | 'approval', prefix: string): Promise<string[]> {
  const unattended = what === 'approval' ? await unattendedRuns(store) : [];
  const unstored = unattended.flatMap((state) => unattendedIdOf(store, state) ?? []);
  const stored = await store.read.idsStartingWith(`${what}s`, prefix, 6);
  return [...new Set([...stored, ...unstored.filter((id) => id.startsWith(prefix))])];
}

/** The one run or approval whose id starts with `prefix`, in any letter case. */
export async function resolveId(store: Store, what: 'run' | 'approval', prefix: string): Promise<string> {
  const typed = prefix.toLowerCase();
  const wellFormed = /^[0-9a-f]+$/.test(typed) && typed.length <= ID_LENGTH;
  const [id, ...others] = wellFormed ? await idsStartingWith(store, what, typed) : [];
  if (id === undefined) {
    const code = what === 'run' ? 'run_not_found' : 'approval_not_found';
    throw new AgentrtError(code, `there is no ${what} ${clip(prefix, 80)} in ${store.location}`);
  }
  if (others.length === 0) return id;
  const some = [id, ...others].slice(0, 5).join(', ') + (others.length > 4 ? ' and more' : '');
  throw new AgentrtError('ambiguous_id', `more than one ${what} starts with ${prefix} (${some}); give more of the id`);
}
