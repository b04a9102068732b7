// The database's figures in Prometheus's text format. All come from the database, so every server on it gives the same.
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { TypedEvent } from '../core/index.ts';
import type { Store } from '../store/index.ts';
import { listPauses } from './pause.ts';
import { unattendedApproval, unattendedRuns } from './unattended.ts';

/** SQLite blocks the process while it reads, so a long log is counted in pieces. */
const EVENTS_PER_READ = 2000;
const COUNTED = [
  'run.started',
  'step.policy',
  'step.tool_finished',
  'step.ended',
  'step.interrupted',
  'model.settled',
] as const;
const VERDICTS = ['allow', 'require_approval', 'deny'];

const METRICS = {
  waiting_calls: ['gauge', 'Calls that wait for a decision, including those in doubt.'],
  oldest_waiting_call_age_seconds: ['gauge', 'How long the oldest of them has waited; 0 if there is none.'],
  calls_in_doubt: ['gauge', 'Calls that may have taken effect, and wait for a person to say.'],
  paused: ['gauge', '1 while a pause holds. An empty owner stands for all.'],
  cap_used_ratio: ['gauge', 'How full a cap is. For one with a total for each value, the fullest.'],
  verdicts_total: ['counter', 'Verdicts of the policy. A call is judged before each attempt.'],
  steps_ended_total: ['counter', 'Steps that have an outcome.'],
  attempts_interrupted_total: ['counter', 'Attempts that ended with nobody knowing how.'],
  model_cost_usd_total: ['counter', 'What settled model calls cost, in US dollars.'],
  model_tokens_total: ['counter', 'Tokens of settled model calls.'],
} as const;
type Name = keyof typeof METRICS;

const escaped = (value: string): string => value.replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');

class Samples {
  readonly #values = new Map<Name, Map<string, number>>();

  add(name: Name, labels: Record<string, string>, value: number, join = (a: number, b: number): number => a + b): void {
    const series = this.#values.get(name) ?? new Map<string, number>();
    const key = Object.entries(labels)
      .map(([label, text]) => `${label}="${escaped(text)}"`)
      .join(',');
    this.#values.set(name, series.set(key, join(series.get(key) ?? 0, value)));
  }

  linesOf(name: Name): string[] {
    return [...(this.#values.get(name) ?? [])].map(([labels, value]) => `agentrt_${name}{${labels}} ${value}`).sort();
  }
}

function count(counters: Samples, { owner, type, payload }: TypedEvent & { owner: string }): void {
  if (type === 'step.policy') counters.add('verdicts_total', { owner, verdict: payload.outcome }, 1);
  else if (type === 'step.interrupted') counters.add('attempts_interrupted_total', { owner }, 1);
  else if (type === 'step.ended' || (type === 'step.tool_finished' && !payload.superseded)) {
    counters.add('steps_ended_total', { owner, status: payload.status }, 1);
  } else if (type === 'model.settled') {
    counters.add('model_cost_usd_total', { owner }, payload.cost_usd);
    counters.add('model_tokens_total', { owner, direction: 'input' }, payload.input_tokens);
    counters.add('model_tokens_total', { owner, direction: 'output' }, payload.output_tokens);
  }
}

/** Prometheus sees no increase in a counter that first appears above 0. */
function startAtZero(counters: Samples, owner: string): void {
  for (const verdict of VERDICTS) counters.add('verdicts_total', { owner, verdict }, 0);
  counters.add('attempts_interrupted_total', { owner }, 0);
  counters.add('model_cost_usd_total', { owner }, 0);
}

async function gaugesOf(store: Store, owners: Iterable<string>): Promise<Samples> {
  const gauges = new Samples();
  const now = Math.floor(store.clock.now());
  const waiting = await store.stats.waiting(now);
  for (const state of await unattendedRuns(store)) {
    const approval = await unattendedApproval(store, state);
    if (approval)
      waiting.push({ owner: approval.owner, inDoubt: true, count: 1, oldestAt: Date.parse(approval.requestedAt) });
  }
  for (const owner of owners) waiting.push({ owner, inDoubt: false, count: 0, oldestAt: now });
  for (const { owner, inDoubt, count: calls, oldestAt } of waiting) {
    gauges.add('waiting_calls', { owner }, calls);
    gauges.add('calls_in_doubt', { owner }, inDoubt ? calls : 0);
    gauges.add('oldest_waiting_call_age_seconds', { owner }, (now - oldestAt) / 1000, Math.max);
  }
  for (const { owner } of await listPauses(store)) gauges.add('paused', { owner: owner ?? '' }, 1);
  // A group is the value of an argument, which does not belong in a label.
  for (const { cap, used, max } of await store.caps.inUse(now))
    gauges.add('cap_used_ratio', { cap }, max > 0 ? used / max : 1, Math.max);
  return gauges;
}

/** Gives the function that makes the text. It reads the whole log the first time, and then only what is new. */
export function metricsOf(store: Store): () => Promise<string> {
  const counters = new Samples();
  const owners = new Set<string>();
  let countedTo = 0;

  async function read(): Promise<string> {
    const { seq } = await store.read.head();
    while (countedTo < seq) {
      const lastSeq = Math.min(seq, countedTo + EVENTS_PER_READ);
      for (const event of await store.stats.ownedEvents(COUNTED, countedTo, lastSeq)) {
        if (!owners.has(event.owner)) startAtZero(counters, event.owner);
        owners.add(event.owner);
        count(counters, event);
      }
      countedTo = lastSeq;
      await nextTurn();
    }
    const gauges = await gaugesOf(store, owners);
    const lines = Object.entries(METRICS).flatMap(([name, [type, help]]) => [
      `# HELP agentrt_${name} ${help}`,
      `# TYPE agentrt_${name} ${type}`,
      ...(type === 'gauge' ? gauges : counters).linesOf(name as Name),
    ]);
    return `${lines.join('\n')}\n`;
  }

  // Scrapes that overlap share one reading, so no event is counted twice.
  let reading: Promise<string> | undefined;
  return () => (reading ??= read().finally(() => (reading = undefined)));
}
