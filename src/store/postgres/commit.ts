// A commit is one round trip to `agentrt_commit`. A writer that seems to have the database to itself first tries a way
// that costs the server less; where that changes nothing, the routine has the last word.
import { chainOnto, type StoredEvent } from '../../core/index.ts';
import type { Write } from '../backend.ts';
import type { Line } from './line.ts';
import { loneWrite } from './lone-write.ts';

type Results = (StoredEvent[] | undefined)[];

/** Names a commit in its receipt. With `again`, an earlier try may have landed. */
interface Attempt {
  readonly sender: string;
  readonly batch: number;
  readonly again: boolean;
}

async function throughRoutine(
  line: Line,
  writes: readonly Write[],
  attempt: Attempt,
  wakes: boolean,
): Promise<Results> {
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
    values: [attempt.sender, attempt.batch, attempt.again, wakes, items],
    rowMode: 'array',
  });
  const heads = rows[0]?.[0].split(',');
  return writes.map(({ events }, index) => {
    const [seq, hash] = heads?.[index]?.split(':') ?? [];
    return hash === undefined ? undefined : chainOnto({ seq: Number(seq), hash }, events);
  });
}

export async function commitOn(line: Line, writes: readonly Write[], attempt: Attempt): Promise<Results> {
  // Nobody waits on a run's ordinary progress, and a notification wakes every process that shares the database.
  const wakes = writes.some(({ events }) => events.some(({ type }) => !/^(step|model)\./.test(type)));
  const { head, alone } = line;
  const [write] = writes;
  if (alone && head && writes.length === 1 && write?.events.length) {
    const chained = chainOnto(head, write.events);
    const { sender, batch } = attempt;
    if ((await line.run(loneWrite(write, { head, chained }, { sender, batch, wakes }))).rowCount) {
      line.head = chained.at(-1);
      return [chained];
    }
  }
  const results = await throughRoutine(line, writes, attempt, wakes);
  const added = results.flatMap((events) => events ?? []);
  if (added.length > 0) {
    line.alone = head !== undefined && added[0]?.seq === head.seq + 1;
    line.head = added.at(-1);
  }
  return results;
}
