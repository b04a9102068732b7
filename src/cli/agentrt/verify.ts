import { AgentrtError, sanitize, type Head } from '../../core/index.ts';
import { verifyChain, type ChainReport } from '../../operator/index.ts';
import { print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords } from './command.ts';

function parseHead(text: string): Head {
  const [, seq, hash] = /^([1-9]\d{0,14}):([0-9a-f]{64})$/i.exec(text) ?? [];
  if (!seq || !hash) throw new UsageError('-head takes SEQ:HASH, as on the "last checked" line of an earlier verify');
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

export const verify = command({
  flags: { from: 'count', to: 'count', head: 'text' },
  prepare(flags, words) {
    noWords(words);
    // 0 is no bound.
    const [from, to] = [flags.from || undefined, flags.to || undefined];
    const head = flags.head === undefined ? undefined : parseHead(flags.head);
    if (from && to && from > to) throw new UsageError('-from is past -to');
    if (head && (head.seq > (to ?? Infinity) || head.seq < (from ?? 0))) {
      throw new UsageError('the seq of -head must lie between -from and -to');
    }
    return async ({ store, json }) => {
      const report = await verifyChain(store, { from, to, head });
      const { last, ...rest } = report;
      if (json) printJson({ ...rest, to: last.seq, last_hash: last.hash });
      else print(lines(report).map(sanitize).join('\n'));
      if (report.failure) throw new AgentrtError('chain_broken', report.failure);
    };
  },
});
