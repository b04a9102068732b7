// `show <run> -step N`.
import { isObject, type Json } from '../../core/index.ts';
import { formatTime, resolveId } from '../../operator/index.ts';
import { wholeStep, type TranscriptStep } from '../../operator/inbox/index.ts';
import { print, printJson, UsageError, type Flags } from '../shared/index.ts';
import { hanging, quotedRows, valueRows } from '../shared/rows.ts';
import type { Invocation, PAGING } from './command.ts';

function section(heading: string, value: Json | undefined, columns: number): string[] {
  if (value === undefined) return [];
  if (typeof value === 'string') return [heading, ...quotedRows(value, '  ', columns)];
  const rows = valueRows(Object.entries(isObject(value) ? value : { value }), columns);
  return [heading, ...(rows.length > 0 ? rows : ['  (none)'])];
}

/** With nothing cut. Every row that holds another's text is labelled or indented. */
export function stepRows(step: TranscriptStep, columns: number): string[] {
  const { index, tool, decision, status, observation, began_at: began, ended_at: ended, tokens } = step;
  const facts: [string, string | null | false][] = [
    ['step', `${index}: ${decision === 'tool_call' ? tool : decision}`],
    ['status', `${status}${observation && observation !== 'result' ? ` (${observation})` : ''}`],
    ['doubt', step.in_doubt && 'it may have taken effect'],
    ['rule', step.rule],
    ['began', began && formatTime(began)],
    ['ended', ended && formatTime(ended)],
    ['model', tokens > 0 && `${tokens} tokens, $${step.cost_usd.toFixed(4)} estimated`],
  ];
  return [
    ...facts.flatMap(([label, text]) => (text ? hanging(label.padEnd(8), text, columns) : [])),
    ...section("the model's reason", step.model_reason ?? undefined, columns),
    ...section('arguments', decision === 'tool_call' ? step.args : undefined, columns),
    ...section('as an approver AMENDED them', step.amended_args ?? undefined, columns),
    ...section(observation === 'result' ? 'result' : 'message', step.result, columns),
    ...section('whole output', step.output, columns),
    ...(step.is_erased ? ['erased by prune'] : []),
  ];
}

export function showingStep(
  typed: string,
  index: number,
  { limit, offset }: Flags<typeof PAGING>,
): (invocation: Invocation) => Promise<void> {
  if ((limit ?? offset) !== undefined) throw new UsageError('-step shows one step, so it takes no -limit or -offset');
  return async ({ store, json }) => {
    const runId = await resolveId(store, 'run', typed);
    const step = await wholeStep(store, runId, index);
    if (json) printJson({ run_id: runId, step });
    else print(stepRows(step, Infinity).join('\n'));
  };
}
