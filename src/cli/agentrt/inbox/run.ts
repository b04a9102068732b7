// `agentrt inbox` at a terminal.
import { sanitize } from '../../../core/index.ts';
import { followInbox } from '../../../operator/inbox/index.ts';
import type { Store } from '../../../store/index.ts';
import { print } from '../../shared/index.ts';
import type { SignerChoice } from '../../shared/signer.ts';
import { List } from './list.ts';
import { Closed, Screen } from './screen.ts';
import type { Session } from './session.ts';

export async function runInbox(
  store: Store,
  filter: Parameters<typeof followInbox>[1],
  signer: SignerChoice,
): Promise<void> {
  const screen = new Screen();
  const inbox = { items: [], isLoading: true, pauses: [] };
  const session: Session = {
    store,
    screen,
    signer,
    isKeyDoubted: false,
    inbox,
    message: '',
    unstarted: new Map(),
    record: [],
  };

  async function keepListing(): Promise<void> {
    for await (session.inbox of followInbox(store, filter, screen.closed)) screen.wake();
  }

  // The end of either is the end of both, and a decision that is under way is finished first.
  const work = [new List(session).run(), keepListing()].map((part) => part.finally(() => screen.close()));
  const endings = await Promise.allSettled(work);
  for (const line of session.record) print(sanitize(line));
  for (const ending of endings)
    if (ending.status === 'rejected' && !(ending.reason instanceof Closed)) throw ending.reason;
}
