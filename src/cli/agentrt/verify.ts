import { AgentrtError, sanitize, type Head } from '../../core/index.ts';
import { verifyChain, verifyState, type ChainReport, type StateReport } from '../../operator/index.ts';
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
  const found = problems.map(({ run_id, problem }) => `run ${run_id}: ${problem}`);
  return truncated ? [...found, `stopped after ${problems.length} problems`] : found;
}

export const verify = command({
  flags: { from: 'count', to: 'count', head: 'text', state: 'switch' },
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
    return async ({ store, json }) => {
      const report = await verifyChain(store, { from, to, head });
      const { last, ...rest } = report;
      // A broken chain says nothing that the tables could be held to.
      const state = flags.state && report.intact ? await verifyState(store) : undefined;
      if (json) printJson({ ...rest, to: last.seq, last_hash: last.hash, state });
      else print([...lines(report), ...(state ? stateLines(state) : [])].map(sanitize).join('\n'));
      if (report.failure) throw new AgentrtError('chain_broken', report.failure);
      if (state?.intact === false) {
        throw new AgentrtError(
          'state_altered',
          'the tables do not match the event chain; restore the database from a backup',
        );
      }
    };
  },
});
