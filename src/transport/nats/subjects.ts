// What is kept on the server, and under which names. This is a stored format, so a change needs a new version.
// After `agentrt.v1.`, the subjects are:
//
//   inbox.<agent>.<id>           a question, until it is answered
//   inbox.<agent>.<id>.run       the `agent` and the `store` that began that question
//   outbox.<agent>.<id>          its answer, until it is collected
//   log.<agent>.<id>.question    the event log, with `.answer`; a collected answer can be read again only from here
//   part.<key>.<n>               the bytes of a large message, whose own record is {"parts":3,"key":"…"}
//   agent.<agent>                the `identity` and `location` of its database, until `ask forget`
//   memory.<agent>               a copy of its memory log for `ask log`, until `ask forget`
//   claim.<agent>.<id>           the `holder` of a question, and its latest `notice` of progress

const VERSION = 'v1';
const NS_PER_MS = 1_000_000;

/** The acknowledgement deadline: the server drops a claim that was not renewed for this long. */
export const CLAIM_TTL_MS = 5000;

/** The stream of each kind of record. A subject holds one record at most. */
const STREAM_OF = {
  inbox: 'BOXES',
  outbox: 'BOXES',
  agent: 'AGENTS',
  memory: 'AGENTS',
  claim: 'CLAIMS',
  log: 'LOG',
  part: 'PARTS',
} as const;

type Kind = keyof typeof STREAM_OF;

const nameOf = (stream: string): string => `AGENTRT_${VERSION.toUpperCase()}_${stream}`;

/** Where streams must have a size: each one's share of the room, and what it does when full. No question is dropped. */
const SIZING = {
  BOXES: { share: 0.25, whenFull: 'refuse' },
  AGENTS: { share: 0.05, whenFull: 'refuse' },
  CLAIMS: { share: 0.05, whenFull: 'refuse' },
  LOG: { share: 0.3, whenFull: 'drop oldest' },
  PARTS: { share: 0.35, whenFull: 'drop oldest' },
} as const;

export const STREAMS = [...new Set(Object.values(STREAM_OF))].map((stream) => ({
  name: nameOf(stream),
  subjects: Object.entries(STREAM_OF).flatMap(([kind, its]) => (its === stream ? `agentrt.${VERSION}.${kind}.>` : [])),
  max_msgs_per_subject: 1,
  ...SIZING[stream],
  ...(stream === 'CLAIMS'
    ? { storage: 'memory' as const, max_age: CLAIM_TTL_MS * NS_PER_MS }
    : { storage: 'file' as const }),
}));

export const LOG_STREAM = nameOf('LOG');

/** Percent-encoded, so that no name can be a separator or a wildcard. */
const tokenOf = (name: string): string =>
  encodeURIComponent(name).replace(/[.*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);

/** The name in the last token of a subject. */
export function lastNameIn(subject: string): string {
  const token = subject.slice(subject.lastIndexOf('.') + 1);
  try {
    return decodeURIComponent(token);
  } catch {
    return token;
  }
}

/**
 * `asked`, `changed`, `online` and `stop` are stored in no stream. They only wake a waiter, or reach a running runner.
 */
export const subjectOf = (kind: Kind | 'asked' | 'changed' | 'online' | 'stop', ...names: string[]): string =>
  ['agentrt', VERSION, kind, ...names.map(tokenOf)].join('.');

export const streamOf = (subject: string): string => nameOf(STREAM_OF[subject.split('.')[2] as Kind]);
