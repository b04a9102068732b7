// A commit is one round trip to `agentrt_commit`. A writer that seems to have the database to itself first tries a way
// that costs the server less; where that changes nothing, the routine has the last word.
import { chainOnto, codeOf, EMPTY_HEAD, type StoredEvent } from '../../core/index.ts';
import type { Result, Write } from '../backend.ts';
import type { Line } from './line.ts';
import { loneWrite } from './lone-write.ts';

const DUPLICATE_KEY = '23505';

/** One commit, over all its tries. `sender` and `batch` name it in its receipt. */
export interface Attempt {
  readonly sender: string;
  readonly batch: number;
  tries: number;
  /** The events of a lone write whose answer never came. */
  unanswered?: StoredEvent[] | undefined;
}

async function throughRoutine(
  line: Line,
  writes: readonly Write[],
  attempt: Attempt,
  wakes: boolean,
): Promise<Result[]> {
  const items: string[] = [];
  for (const { guard, statements, events } of writes) {
    items.push('guard', await line.invocation(guard, ' RETURNING 1'));
    for (const statement of statements) items.push('statement', await line.invocation(statement));
    for (const { runId, stepId, at, type, payloadJson } of events)
      items.push('event', runId, stepId, at, type, payloadJson);
  }
  const { rows } = await line.client.query<[string]>({
    name: 'commit',
    text: 'SELECT agentrt_commit($1, $2, $3, $4, $5)',
    values: [attempt.sender, attempt.batch, attempt.tries > 1, wakes, items],
    rowMode: 'array',
  });
  const heads = rows[0]?.[0].split(',');
  return writes.map(({ events }, index) => {
    const [seq, hash] = heads?.[index]?.split(':') ?? [];
    return hash === undefined ? undefined : chainOnto({ seq: Number(seq), hash }, events);
  });
}

/** Undefined if it changed nothing. */
async function alone(line: Line, write: Write, attempt: Attempt, wakes: boolean): Promise<Result> {
  const { head } = line;
  if (!line.alone || !head || write.events.length === 0) return undefined;
  const chained = chainOnto(head, write.events);
  const { sender, batch } = attempt;
  const statement = loneWrite(write, { head, chained }, { sender, batch, wakes });
  if (!statement) return undefined;
  if (write.unique) attempt.unanswered = chained;
  const { rowCount } = await line.run(statement).catch((error: unknown) => {
    if (codeOf(error) !== DUPLICATE_KEY) throw error;
    return { rowCount: 0 };
  });
  attempt.unanswered = undefined;
  if (!rowCount) return undefined;
  line.head = chained.at(-1);
  return chained;
}

async function isOnChain(line: Line, chained: readonly StoredEvent[]): Promise<boolean> {
  const { seq, hash } = chained.at(-1) ?? EMPTY_HEAD;
  const { rows } = await line.run({ sql: 'SELECT hash FROM events WHERE seq = ?', params: [seq] });
  return rows[0]?.[0] === hash;
}

/** Safe to repeat on a new line with the same `attempt`: it then gives what came of the try that landed, if one did. */
export async function commitOn(line: Line, writes: readonly Write[], attempt: Attempt): Promise<Result[]> {
  attempt.tries++;
  // Nobody waits on a run's ordinary progress, and a notification wakes every process that shares the database.
  const wakes = writes.some(({ events }) => events.some(({ type }) => !/^(step|model)\./.test(type)));
  const [write] = writes;
  const chained = write && writes.length === 1 && attempt.tries === 1 && (await alone(line, write, attempt, wakes));
  if (chained) return [chained];

  const results = await throughRoutine(line, writes, attempt, wakes);
  // A unique write leaves no receipt. If it had landed, its guard has failed this time, and its events are the proof.
  const { unanswered } = attempt;
  if (unanswered && !results[0] && (await isOnChain(line, unanswered))) return [unanswered];
  const added = results.flatMap((events) => events ?? []);
  if (added.length > 0) {
    line.alone = line.head !== undefined && added[0]?.seq === line.head.seq + 1;
    line.head = added.at(-1);
  }
  return results;
}
