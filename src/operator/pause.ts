// While an owner is paused, none of its changes starts. The commit that would start one checks that, in every process.
import { AgentrtError, type EventPayloads, type NewEvent } from '../core/index.ts';
import { refuseMisspelt } from '../runtime/index.ts';
import type { Store } from '../store/index.ts';
import { actorOf, checkAttribution, type Attribution } from './attribution.ts';

export interface PauseOptions extends Omit<Attribution, 'observer'> {
  /** The name of a driver, gate, agent or proxied server. Left out, it is the pause of every owner. */
  readonly owner?: string | undefined;
}

export interface PauseSummary {
  /** Null for every owner. */
  readonly owner: string | null;
  readonly paused_at: string;
  readonly paused_by: string;
  readonly note: string | null;
}

/** An event that belongs to no run. */
export function sharedEvent<Type extends keyof EventPayloads>(
  store: Store,
  type: Type,
  payload: EventPayloads[Type],
): NewEvent {
  return {
    runId: '',
    stepId: '',
    at: new Date(store.clock.now()).toISOString(),
    type,
    payloadJson: JSON.stringify(payload),
  };
}

function eventFor(store: Store, type: 'pause.started' | 'pause.ended', options: PauseOptions): NewEvent {
  refuseMisspelt(options, ['owner']);
  checkAttribution(options);
  const { owner, by, note } = options;
  if (owner !== undefined && (typeof owner !== 'string' || !/^[^\0\p{Cs}]{1,1000}$/u.test(owner))) {
    throw new AgentrtError(
      'invalid_argument',
      'owner must be the name of a driver or gate; leave it out for all of them',
    );
  }
  return sharedEvent(store, type, { owner, ...actorOf(by), note });
}

/** From now on no change starts, approved or not. One that is under way goes on. False if it was paused already. */
export async function pause(store: Store, options: PauseOptions): Promise<boolean> {
  const event = eventFor(store, 'pause.started', options);
  const { owner = '', by, note = null } = options;
  return store.shared.pause({ owner, pausedAt: Date.parse(event.at), pausedBy: by, note }, event);
}

/** Ends the one pause that was made with the same `owner`. False if there was none. */
export async function unpause(store: Store, options: PauseOptions): Promise<boolean> {
  return store.shared.unpause(options.owner ?? '', eventFor(store, 'pause.ended', options));
}

export async function listPauses(store: Store): Promise<PauseSummary[]> {
  return (await store.shared.pauses()).map(({ owner, pausedAt, pausedBy, note }) => ({
    owner: owner || null,
    paused_at: new Date(pausedAt).toISOString(),
    paused_by: pausedBy,
    note,
  }));
}

export const isPaused = (store: Store, owner: string): Promise<boolean> => store.shared.isPaused(owner);
