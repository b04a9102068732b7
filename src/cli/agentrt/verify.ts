import { AgentrtError, canonical, clip, sanitize, type Head, type StoredEvent } from '../../core/index.ts';
import {
  exportedEvents,
  formatTime,
  storedEvents,
  verifyChain,
  verifySignatures,
  verifyState,
  type ChainReport,
  type SignatureReport,
  type SignedCall,
  type StateReport,
} from '../../operator/index.ts';
import { print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords } from './command.ts';

/** `SEQ:HASH`, or the "last checked" line as it was printed. */
function parseHead(text: string): Head {
  const [, seq, hash] = /^(?:last checked: )?(?:seq )?([1-9]\d{0,14})[: ]([0-9a-f]{64})$/i.exec(text.trim()) ?? [];
  if (!seq || !hash)
    throw new UsageError('-head takes SEQ:HASH, or the "last checked" line of an earlier verify in quotes');
  return { seq: Number(seq), hash: hash.toLowerCase() };
}

function lines({ head, from, last, checked, intact, break: broken }: ChainReport): string[] {
  const first = head.seq === 0 ? 'head: none' : `head: seq ${head.seq} ${head.hash}`;
  if (broken) {
    return [
      first,
      `broken at seq ${broken.seq}: ${broken.problem}`,
      `  expected ${broken.expected}`,
      `  found    ${broken.found}`,
    ];
  }
  if (!intact) return [first];
  if (checked === 0) return [first, 'intact: 0 event(s)'];
  return [
    first,
    `intact: ${checked} event(s), seq ${from} to ${last.seq}`,
    `last checked: seq ${last.seq} ${last.hash}`,
  ];
}

function stateLines({ intact, runs, bodies, pruned, problems, truncated }: StateReport): string[] {
  if (intact) return [`state matches: ${runs} run(s), ${pruned} of them pruned, and ${bodies} stored value(s)`];
  const found = problems.map(({ run_id, problem }) => (run_id ? `run ${run_id}: ${problem}` : problem));
  return truncated ? [...found, `stopped after ${problems.length} problems`] : found;
}

function callLine(call: SignedCall): string {
  const { seq, at, run_id: runId, tool, args, answer, grant_id: grantId } = call;
  const by = call.by.map((name) => (call.via_slack?.includes(name) ? `${name} (in Slack)` : name));
  const verb = grantId ? `under grant ${grantId}, signed` : answer === 'approve' ? 'approved' : `resolved as ${answer}`;
  return `seq ${seq} ${formatTime(at)} run ${runId}: ${tool} ${clip(canonical(args), 200)} ${verb} by ${by.join(', ')}`;
}

/** Prints who approved what as it goes, or keeps that for JSON. */
async function checkSignatures(
  events: AsyncIterable<StoredEvent>,
  approvers: string[],
  from: number | undefined,
  json: boolean,
): Promise<SignatureReport & { approved: SignedCall[] }> {
  const approved: SignedCall[] = [];
  const onCall = (call: SignedCall): void => (json ? void approved.push(call) : print(sanitize(callLine(call))));
  const report = await verifySignatures(events, { approvers, from, onCall });
  const { intact, signatures, calls, problems, truncated } = report;
  const found = problems.map(({ seq, run_id: runId, problem }) => `PROBLEM at seq ${seq}, run ${runId}: ${problem}`);
  if (truncated) found.push(`stopped after ${problems.length} problems`);
  if (!json)
    print(
      (intact ? [`signatures hold: ${signatures} valid, and ${calls} call(s) had their quorum`] : found)
        .map(sanitize)
        .join('\n'),
    );
  return { ...report, approved };
}

function assertSigned(report: SignatureReport | undefined): void {
  if (!report || report.intact) return;
  const wayOut =
    'if they date from before this approvers file, add its earlier versions with more -approvers, or begin later with -from';
  throw new AgentrtError('not_authorized', `some decisions or calls lack valid signatures; ${wayOut}`);
}

async function verifyExport(
  file: string,
  { approvers, from, head }: { approvers?: string[]; from?: number; head?: Head },
  json: boolean,
): Promise<void> {
  let last = { seq: 0, hash: '' };
  async function* events(): AsyncGenerator<StoredEvent> {
    for await (const event of exportedEvents(file, head)) yield (last = event);
  }
  const signatures = approvers && (await checkSignatures(events(), approvers, from, json));
  if (!approvers) for await (const event of exportedEvents(file, head)) last = event;
  if (json) printJson({ intact: true, checked: last.seq, to: last.seq, last_hash: last.hash, signatures });
  else print(`intact: ${last.seq} event(s)\nlast checked: seq ${last.seq} ${last.hash}`);
  assertSigned(signatures);
}

export const verify = command({
  flags: { from: 'count', to: 'count', head: 'text', state: 'switch', approvers: 'list', export: 'text' },
  prepare(flags, words) {
    noWords(words);
    // 0 is no bound.
    const [from, to] = [flags.from || undefined, flags.to || undefined];
    const head = flags.head === undefined ? undefined : parseHead(flags.head);
    if (from && to && from > to) throw new UsageError('-from is past -to');
    if (head && (head.seq > (to ?? Infinity) || head.seq < (from ?? 0) - 1)) {
      throw new UsageError('the seq of -head must lie between -from and -to, or just before -from');
    }
    if (flags.state && (from ?? to)) throw new UsageError('-state needs the whole chain, so it takes no -from or -to');
    const { approvers, export: exported } = flags;
    if (exported !== undefined) {
      if (flags.state ?? to) throw new UsageError('-export takes no -state or -to');
      return { withoutDatabase: (json) => verifyExport(exported, { approvers, from, head }, json) };
    }
    return async ({ store, json }) => {
      const report = await verifyChain(store, { from, to, head });
      const { last, ...rest } = report;
      // A broken chain says nothing that the tables could be held to.
      const state = flags.state && report.intact ? await verifyState(store) : undefined;
      if (!json) print([...lines(report), ...(state ? stateLines(state) : [])].map(sanitize).join('\n'));
      const signatures =
        approvers && report.intact
          ? await checkSignatures(storedEvents(store, last.seq), approvers, from, json)
          : undefined;
      if (json) printJson({ ...rest, to: last.seq, last_hash: last.hash, state, signatures });
      if (report.failure) throw new AgentrtError('chain_broken', report.failure);
      assertSigned(signatures);
      if (state?.intact === false) {
        throw new AgentrtError(
          'state_altered',
          'the tables do not match the event chain; restore the database from a backup',
        );
      }
    };
  },
});
