// Proposes `auto` rules for what people always approve. It only reads.
import {
  ANY_ONE,
  canonical,
  isAtLeast,
  isObject,
  type ArgumentTest,
  type Condition,
  type JsonObject,
} from '../core/index.ts';
import {
  certainlyMeets,
  isBounds,
  literalPattern,
  placeOf,
  ruleText,
  subjectsOf,
  type Found,
} from '../permissions/rules/index.ts';
import type { BoundRecords, CallFilter, Store } from '../store/index.ts';

const APPROVALS_PER_READ = 500;
const MIN_PROMPTS_SAVED = 3;
const MAX_PLACES = 20;
const MAX_CHOICES = 3;
/** A bound on such a number would say nothing about the next call. */
const NAMES_SOMETHING = /(^|[_-])(id|number)$|[a-z](Id|Number)$/;

export interface Suggestion {
  readonly owner: string;
  readonly tool: string;
  readonly when: Condition;
  /** As an item of an `auto` list. */
  readonly rule: string;
  readonly prompts_saved: number;
  /** The calls that a person rejected or amended, and that this rule would have run. */
  readonly rejected: readonly { readonly run_id: string; readonly args: JsonObject }[];
}

interface Sample extends Found {
  readonly runId: string;
  readonly args: JsonObject;
  readonly wasApproved: boolean;
}

/** Undefined for a call that nobody answered, or that would have waited whatever `auto` says. */
function sampleOf({ approval, run, step }: BoundRecords): Sample | undefined {
  const { review, args } = step;
  const isRuled =
    review && (review.reviews.length > 0 || !review.grantable || !isAtLeast([], review.quorum ?? ANY_ONE));
  if (isRuled || run.needsApproval || approval.amended || !isObject(args.value)) return undefined;
  const wasAmended = approval.status === 'voided' && step.amended !== null;
  if (approval.status !== 'approved' && approval.status !== 'rejected' && !wasAmended) return undefined;
  // A stand-in for a secret or a long value is nothing to make a rule of.
  const isStandIn = (value: unknown): boolean => /^\[(sensitive|\d+ bytes, stored separately)\]$/.test(String(value));
  const plain = Object.fromEntries(
    Object.entries(args.value).filter(([, value]) => typeof value !== 'string' || !isStandIn(value)),
  );
  return {
    runId: run.id,
    args: plain,
    ...(!wasAmended && { paths: review?.paths, commands: review?.commands }),
    wasApproved: approval.status === 'approved',
  };
}

const fitting = (when: Condition, samples: readonly Sample[]): Sample[] =>
  samples.filter((sample) => subjectsOf(sample.args, sample).every((subject) => certainlyMeets(when, subject)));

function testFor(name: string, approved: readonly Sample[]): ArgumentTest | undefined {
  const values = [...new Set(approved.map(({ args }) => args[name]))];
  if (values.every((value) => typeof value === 'number')) {
    const [min, max] = [values.reduce((a, b) => Math.min(a, b), 0), values.reduce((a, b) => Math.max(a, b))];
    return NAMES_SOMETHING.test(name) ? undefined : { min, max };
  }
  if (values.length > Math.min(MAX_CHOICES, approved.length / 2)) return undefined;
  const patterns = values.map(literalPattern);
  return patterns.every((pattern) => pattern !== undefined) ? patterns.sort() : undefined;
}

/** What the approved calls have in common. Where lowering one bound keeps all the rejected calls out, it is lowered. */
function commonTo(approved: readonly Sample[], rejected: readonly Sample[]): Condition {
  const conditionOf = (samples: readonly Sample[]): Condition =>
    Object.fromEntries(
      Object.keys(samples[0]?.args ?? {}).flatMap((name) => {
        const test = testFor(name, samples);
        return test ? [[name, test]] : [];
      }),
    );
  const when = conditionOf(approved);
  const letThrough = fitting(when, rejected);
  const lowered = Object.entries(when)
    .filter(([, test]) => isBounds(test))
    .map(([name]) => {
      const least = letThrough.reduce((lowest, { args }) => Math.min(lowest, Number(args[name])), Infinity);
      return approved.filter(({ args }) => Number(args[name]) < least);
    })
    .filter(({ length }) => length >= Math.max(MIN_PROMPTS_SAVED, approved.length / 2));
  const [best = approved] = lowered.sort((a, b) => b.length - a.length);
  return conditionOf(best);
}

function candidatesFor(approved: readonly Sample[], rejected: readonly Sample[]): Condition[] {
  const places = new Map<string, { when: Condition; count: number }>();
  const others: Sample[] = [];
  for (const sample of approved) {
    const when = placeOf(sample.args, sample);
    if (when) places.set(canonical(when), { when, count: (places.get(canonical(when))?.count ?? 0) + 1 });
    else if (!sample.paths && !sample.commands) others.push(sample);
  }
  const commonest = [...places.values()].sort((a, b) => b.count - a.count).slice(0, MAX_PLACES);
  return [
    ...commonest.map(({ when }) => when),
    ...(others.length >= MIN_PROMPTS_SAVED ? [commonTo(others, rejected)] : []),
  ];
}

function suggestionsFor(owner: string, tool: string, samples: readonly Sample[]): Suggestion[] {
  const rejected = samples.filter(({ wasApproved }) => !wasApproved);
  const approved = samples.filter(({ wasApproved }) => wasApproved);
  const candidates = candidatesFor(approved, rejected).map((when) => ({ when, saved: fitting(when, approved) }));
  const covered = new Set<Sample>();
  return candidates
    .sort((a, b) => b.saved.length - a.saved.length)
    .flatMap(({ when, saved }) => {
      const added = saved.filter((sample) => !covered.has(sample));
      const letThrough = fitting(when, rejected).map(({ runId, args }) => ({ run_id: runId, args }));
      if (added.length < MIN_PROMPTS_SAVED || letThrough.length * 2 > saved.length) return [];
      for (const sample of added) covered.add(sample);
      return { owner, tool, when, rule: ruleText(tool, when), prompts_saved: added.length, rejected: letThrough };
    });
}

/** Those that would have saved the most prompts come first. `decided` is how many answers it learnt from. */
export async function suggestRules(
  store: Store,
  filter: CallFilter = {},
): Promise<{ suggestions: Suggestion[]; decided: number }> {
  const byTool = new Map<string, { owner: string; tool: string; samples: Sample[] }>();
  let decided = 0;
  const last = await store.read.lastApprovalSeq();
  for (let after = 0; after < last; after += APPROVALS_PER_READ) {
    const page = { ...filter, inDoubt: false, numbered: [after, after + APPROVALS_PER_READ] } as const;
    for (const records of await store.read.approvals(page, { limit: APPROVALS_PER_READ, offset: 0 })) {
      const sample = sampleOf(records);
      if (!sample) continue;
      const [owner, tool] = [records.run.owner, records.step.tool];
      const group = byTool.get(canonical([owner, tool])) ?? { owner, tool, samples: [] };
      byTool.set(canonical([owner, tool]), group);
      group.samples.push(sample);
      decided++;
    }
  }
  const suggestions = [...byTool.values()].flatMap(({ owner, tool, samples }) => suggestionsFor(owner, tool, samples));
  return { suggestions: suggestions.sort((a, b) => b.prompts_saved - a.prompts_saved), decided };
}
