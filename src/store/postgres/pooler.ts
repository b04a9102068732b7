// Finds a pooler that hands one client's session to others, before anything is set or prepared on that session.
import type { Client } from 'pg';
import { raceAbort } from '../../core/index.ts';

const ROUNDS = 4;
/** A full pool in session mode keeps a second client waiting for as long as the first stays. */
const SECOND_CLIENT_MS = 2000;

const sessionOf = async (client: Client): Promise<number | undefined> =>
  (await client.query<{ pid: number }>('SELECT pg_backend_pid() AS pid')).rows[0]?.pid;

/** True if `client` is moved between sessions, or if a second client is given its session. It only reads. */
export async function sharesSessions(client: Client, newClient: () => Client): Promise<boolean> {
  const ours = await sessionOf(client);
  // A server greets its client with the number of the session. A pooler makes one up.
  if (ours === (client as Client & { processID?: number }).processID) return false;

  const second = newClient();
  const connecting = second.connect();
  const signal = AbortSignal.timeout(SECOND_CLIENT_MS);
  const secondSession = (): Promise<number | undefined> =>
    connecting.then(() => sessionOf(second)).catch(() => undefined);
  try {
    for (let round = 0; round < ROUNDS; round++) {
      if (!signal.aborted && (await raceAbort(secondSession(), { signal })) === ours) return true;
      // Twice, or a pool that gives its two sessions in turn would always give each client the same one.
      if ((await sessionOf(client)) !== ours || (await sessionOf(client)) !== ours) return true;
    }
    return false;
  } finally {
    void second.end();
  }
}
