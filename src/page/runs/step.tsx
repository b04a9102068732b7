import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { Json, Moment, RunSummary, TranscriptStep } from '../../web/protocol.ts';
import { get, messageOf } from '../common/api.ts';
import { between, clockTime, count, dateTime, dollars } from '../common/format.ts';
import { Icon, type IconName } from '../common/icon.tsx';
import { Problem, type Tone } from '../common/parts.tsx';
import { approvalLink, runLink } from '../common/route.ts';
import { asText, isLong, ShowAll, Value } from '../common/value.tsx';
import { ModelReason } from '../inbox/facts.tsx';
import { RunRow } from './runs.tsx';

const STATUSES: Record<TranscriptStep['status'], [Tone, IconName, string]> = {
  done: ['good', 'check', 'Done'],
  failed: ['bad', 'cross', 'Failed'],
  denied: ['bad', 'cross', 'Denied'],
  rejected: ['bad', 'cross', 'Rejected'],
  cancelled: ['plain', 'cross', 'Cancelled'],
  decided: ['plain', 'clock', 'Not started'],
  executing: ['plain', 'clock', 'Running'],
  interrupted: ['warn', 'alert', 'Cut off'],
  awaiting_approval: ['warn', 'clock', 'Waiting'],
  awaiting_run: ['plain', 'clock', 'Waits for an agent'],
};
const NOT_CALLS = { complete: 'Answer', fail: 'Gave up', retry: 'Its reply was sent back' };

const ClockTime = ({ at }: { at: string }): VNode => (
  <time dateTime={at} title={dateTime(at)}>
    {clockTime(at)}
  </time>
);

/** An agent's answer comes with members that are mostly empty. */
function answerIn(result: Json): Json {
  if (typeof result !== 'object' || result === null || !('answer' in result)) return result;
  const said = Object.entries(result).filter(([, value]) => !['""', '[]', 'null'].includes(JSON.stringify(value)));
  return said.length === 1 ? (said[0]?.[1] ?? null) : Object.fromEntries(said);
}

function Moments({ moments, runId }: { moments: readonly Moment[]; runId: string }): VNode {
  return (
    <ul class="moments">
      {moments.map(({ at, kind, text, note, approval_id: id }, index) => {
        const waitedFrom =
          kind === 'decision' ? moments.slice(0, index).findLast((earlier) => earlier.approval_id)?.at : undefined;
        return (
          <li class={kind}>
            <ClockTime at={at} />
            <span>
              {id ? <a href={approvalLink({ run_id: runId, id })}>{text}</a> : sanitize(text)}
              {waitedFrom && <span class="muted"> after {between(waitedFrom, at)}</span>}{' '}
              {note && <q>{sanitize(note)}</q>}
            </span>
          </li>
        );
      })}
    </ul>
  );
}

interface Props {
  readonly runId: string;
  readonly step: TranscriptStep;
  /** Its number in a conversation, where each step is a run of its own. */
  readonly place?: number;
  /** The runs that it asked. */
  readonly asked: readonly RunSummary[];
  /** It is the one that the link named, and `find` is what to mark in it. */
  readonly isTarget: boolean;
  readonly find: string | undefined;
}

export function Step({ runId, step: listed, place, asked, isTarget, find }: Props): VNode {
  const [isWhole, setWhole] = useState(isTarget);
  const [whole, setWholeStep] = useState<TranscriptStep>();
  const [problem, setProblem] = useState<string>();
  const item = useRef<HTMLLIElement>(null);
  useEffect(() => {
    if (!isWhole || !listed.is_cut) return;
    get<TranscriptStep>(`runs/${runId}/steps/${listed.index}`).then(setWholeStep, (error: unknown) =>
      setProblem(messageOf(error)),
    );
  }, [isWhole, listed.status]);
  useLayoutEffect(() => {
    const mark = item.current?.querySelector('mark');
    if (isTarget) (mark ?? item.current)?.scrollIntoView({ block: mark ? 'center' : 'nearest' });
  }, [isTarget, whole]);

  const { index, decision, tool, words, began_at: began, ended_at: ended, cost_usd: cost, tokens } = listed;
  const { args, amended_args: amended, result, output } = whole ?? listed;
  const [tone, icon, status] = listed.in_doubt
    ? (['warn', 'alert', 'May have happened'] as const)
    : STATUSES[listed.status];
  const onShowAll = isWhole ? undefined : () => setWhole(true);
  const part = (name: string, value: Json | undefined, isOpen: boolean): VNode | false =>
    value !== undefined && (
      <details open={isOpen}>
        <summary>{name}</summary>
        <Value value={value} find={isTarget ? find : undefined} onShowAll={onShowAll} />
      </details>
    );
  const isCall = decision === 'tool_call';
  const isResult = listed.observation === 'result';
  return (
    <li ref={item} class={`step ${isTarget ? 'target' : ''}`}>
      <span class={`node ${tone}`}>
        <Icon name={icon} />
      </span>
      <div class="card">
        <header>
          <h2>
            {isCall ? sanitize(tool) : NOT_CALLS[decision]} <bdi class="target">{sanitize(words)}</bdi>
          </h2>
          {listed.status !== 'done' && <span class={`pill ${tone}`}>{status}</span>}
        </header>
        <p class="muted">
          {place === undefined ? `Step ${index}` : <a href={runLink(runId)}>Call {place}</a>}
          {began && (
            <>
              {' '}
              · <ClockTime at={began} />
            </>
          )}
          {isCall && began && ended && ` · took ${between(began, ended)}`}
          {tokens > 0 && ` · ${count(tokens, 'token')}`}
          {cost > 0 && ` · ${dollars(cost)}`}
          {listed.rule && ` · ${sanitize(listed.rule)}`}
        </p>
        {listed.model_reason && <ModelReason text={listed.model_reason} />}
        {listed.moments.length > 0 && <Moments moments={listed.moments} runId={runId} />}
        {asked.map((run) => (
          <RunRow run={run} />
        ))}
        {isCall &&
          asText(args) !== '{}' &&
          part(amended === null ? 'Arguments' : 'Arguments, as the model gave them', args, false)}
        {part('Arguments, as amended', amended ?? undefined, true)}
        {isCall || result === undefined ? (
          part(
            isResult ? 'Result' : 'What the agent was told',
            result,
            isTarget || !isResult || !isLong(result ?? null),
          )
        ) : (
          <div class="answer">
            <Value value={answerIn(result)} />
          </div>
        )}
        {part('Whole output', output, true)}
        {listed.is_cut && onShowAll && <ShowAll onClick={onShowAll}>Load all of this step</ShowAll>}
        {listed.is_erased && <p class="muted">Its result was erased when the run was pruned.</p>}
        <Problem text={problem} />
      </div>
    </li>
  );
}
