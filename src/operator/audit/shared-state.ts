// Holds the rows of standing grants and pauses against the events.
import { canonical, withPayload } from '../../core/index.ts';
import type { Store } from '../../store/index.ts';
import { typed } from './fold.ts';

const TYPES = ['grant.created', 'grant.used', 'grant.revoked', 'pause.started', 'pause.ended'];
const EVENTS_PER_READ = 1000;

/** A sentence for each row that is not what the events say. */
export async function sharedStateProblems(store: Store): Promise<string[]> {
  const grants = new Map<string, { terms: unknown; used: number; isRevoked: boolean }>();
  const paused = new Set<string>();
  let after = 0;

  /** Resolves to false if there was nothing new. */
  async function catchUp(): Promise<boolean> {
    const events = await store.audit.eventsOfTypes(TYPES, after, EVENTS_PER_READ);
    for (const { type, payload, seq } of events.map(withPayload).map(typed)) {
      const grant = 'grant_id' in payload ? grants.get(payload.grant_id ?? '') : undefined;
      if (type === 'grant.created' && !grants.has(payload.grant_id))
        grants.set(payload.grant_id, { terms: payload.terms, used: 0, isRevoked: false });
      if (type === 'grant.used' && grant) grant.used++;
      if (type === 'grant.revoked' && grant) grant.isRevoked = true;
      if (type === 'pause.started') paused.add(payload.owner ?? '');
      if (type === 'pause.ended') paused.delete(payload.owner ?? '');
      after = seq;
    }
    return events.length > 0;
  }

  // The rows are read between two looks at the events, and again if anything came in between.
  for (;;) {
    while (await catchUp());
    const [grantRows, pauseRows] = [
      await store.shared.grantsExpiringAfter(-Number.MAX_SAFE_INTEGER),
      await store.shared.pauses(),
    ];
    if (await catchUp()) continue;
    const stored = new Map(
      grantRows.map(({ id, terms, used, revokedAt }) => [id, { terms, used, isRevoked: revokedAt !== null }]),
    );
    const differing = [...new Set([...grants.keys(), ...stored.keys()])].filter(
      (id) => canonical(grants.get(id)) !== canonical(stored.get(id)),
    );
    const arePausesSame = pauseRows.length === paused.size && pauseRows.every(({ owner }) => paused.has(owner));
    return [
      ...differing.map((id) => `the row of grant ${id} is not what the events say`),
      ...(arePausesSame ? [] : ['the rows in pauses are not what the events say']),
    ];
  }
}
