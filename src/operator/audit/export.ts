// The chain as JSON lines. The fields are as stored, so that the chain can be checked from an export alone.
import { createReadStream } from 'node:fs';
import {
  AgentrtError,
  EMPTY_HEAD,
  eventHash,
  isObject,
  messageOf,
  parseJson,
  type Head,
  type StoredEvent,
} from '../../core/index.ts';
import type { Store } from '../../store/index.ts';

const VERSION = 1;
const EVENTS_PER_READ = 1000;

export function exportLine({ seq, runId, stepId, at, type, payloadJson, hash }: StoredEvent): string {
  const line = { version: VERSION, seq, run_id: runId, step_id: stepId, at, type, payload_json: payloadJson, hash };
  return `${JSON.stringify(line)}\n`;
}

function eventIn(line: string): StoredEvent | undefined {
  const fields = parseJson(line);
  if (!isObject(fields) || fields['version'] !== VERSION) return undefined;
  const { seq, run_id: runId, step_id: stepId, at, type, payload_json: payloadJson, hash } = fields;
  const texts = { runId, stepId, at, type, payloadJson, hash };
  const isWhole = Number.isSafeInteger(seq) && Object.values(texts).every((text) => typeof text === 'string');
  return isWhole ? ({ seq, ...texts } as StoredEvent) : undefined;
}

async function* linesOf(file: string): AsyncGenerator<string> {
  const { createInterface } = await import('node:readline');
  try {
    yield* createInterface({ input: file === '-' ? process.stdin : createReadStream(file), crlfDelay: Infinity });
  } catch (cause) {
    throw new AgentrtError('invalid_argument', `cannot read ${file}: ${messageOf(cause)}`, { cause });
  }
}

/** The events of an export that begins at the chain's start. Throws `chain_broken` where it does not hold, or misses `kept`. */
export async function* exportedEvents(file: string, kept?: Head): AsyncGenerator<StoredEvent> {
  let last = EMPTY_HEAD;
  let lineNumber = 0;
  const broken = (problem: string): AgentrtError =>
    new AgentrtError('chain_broken', `${file} line ${lineNumber}: ${problem}`);
  for await (const line of linesOf(file)) {
    lineNumber++;
    if (line.trim() === '') continue;
    const event = eventIn(line.trim());
    if (!event) throw broken('it is not a line of agentrt export');
    // An export that was stopped and carried on from its cursor can repeat lines.
    if (event.seq <= last.seq) continue;
    if (event.seq !== last.seq + 1) throw broken(`seq ${last.seq + 1} is missing`);
    if (eventHash(last.hash, event.seq, event) !== event.hash) throw broken(`the chain is broken at seq ${event.seq}`);
    if (event.seq === kept?.seq && event.hash !== kept.hash)
      throw broken('its hash is not that of the kept head: the chain was rewritten');
    yield (last = event);
  }
  if (last.seq === 0) throw broken('it holds no event, as after an export that failed');
  if (kept && kept.seq > last.seq) throw broken(`the export ends before the kept head at seq ${kept.seq}`);
}

/** The events of a database, up to `lastSeq`. */
export async function* storedEvents(store: Store, lastSeq: number): AsyncGenerator<StoredEvent> {
  for (let after = 0; after < lastSeq;) {
    const events = await store.read.events(after, Math.min(EVENTS_PER_READ, lastSeq - after));
    yield* events;
    after = events.at(-1)?.seq ?? lastSeq;
  }
}
