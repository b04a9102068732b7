// One run, as a transcript on a timeline.
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { clip, sanitize } from '../../core/text.ts';
import type { RunSummary, Transcript, TranscriptStep } from '../../web/protocol.ts';
import { between, count, dateTime, dollars, number, ownerName, sentence } from '../common/format.ts';
import { Icon } from '../common/icon.tsx';
import { useLive } from '../common/live.ts';
import { Dialog, Missing, Notice } from '../common/parts.tsx';
import { approvalLink, runLink, withQuery } from '../common/route.ts';
import { act } from '../common/toasts.tsx';
import { Text } from '../common/value.tsx';
import { HowToResume, NotRunning } from './not-running.tsx';
import { RunStatus } from './status.tsx';
import { Step } from './step.tsx';

const PAGE = 50;

type Conversation = NonNullable<Transcript['conversation']>;

function Cancel({ run }: { run: RunSummary }): VNode {
  const [isAsking, setAsking] = useState(false);
  const close = (): void => setAsking(false);
  return (
    <>
      <button onClick={() => setAsking(true)}>Cancel run…</button>
      {isAsking && (
        <Dialog
          title="Cancel this run?"
          onClose={close}
          onSubmit={() => (close(), act('cancel', { run_id: run.id }, 'The run is cancelled.'))}
          buttons={
            <button type="submit" class="danger">
              End the run
            </button>
          }
        >
          <p>It ends for good, with the runs that it began. What it has done is not undone.</p>
        </Dialog>
      )}
    </>
  );
}

function Header({ transcript }: { transcript: Transcript }): VNode {
  const { run, waits_for: waitsFor, approved_at: approvedAt } = transcript;
  const {
    id,
    owner,
    created_at: created,
    finished_at: finished,
    pending_approval_id: pending,
    parent_run_id: parent,
  } = run;
  return (
    <header class="run-header">
      <a class="back" href="#/runs">
        <Icon name="back" /> Runs
      </a>
      <div class="title">
        <h1>{sanitize(clip(run.goal.replace(/\s+/g, ' '), 140))}</h1>
        {finished === null && <Cancel run={run} />}
      </div>
      <p class="muted">
        <RunStatus run={run} /> <a href={withQuery('#/runs', { owner })}>{sanitize(ownerName(owner))}</a> ·{' '}
        {dateTime(created)}
        {finished && ` · took ${between(created, finished)}`}
        {run.model_calls > 0 &&
          ` · ${count(run.model_calls, 'model call')}, ${count(run.input_tokens + run.output_tokens, 'token')}, ${dollars(run.cost_usd)}`}
        {parent && (
          <>
            {' '}
            · asked by <a href={runLink(parent)}>run {parent.slice(0, 8)}</a>
          </>
        )}{' '}
        · <code>{id.slice(0, 12)}</code>
      </p>
      {pending && (
        <Notice tone="warn" icon="clock" title="It waits for a decision.">
          <a href={approvalLink({ run_id: id, id: pending })}>Open the approval</a>
        </Notice>
      )}
      <NotRunning {...{ waitsFor, owner, approvedAt }} />
      {transcript.is_abandoned && !pending && (
        <Notice tone="warn" icon="clock" title="No process is working on this run.">
          <HowToResume owner={owner} />
        </Notice>
      )}
      {finished && run.status !== 'COMPLETED' && (
        <Notice
          tone={run.status === 'FAILED' ? 'bad' : 'plain'}
          title={sentence(sanitize(run.reason ?? '').replaceAll('_', ' '))}
        >
          {sanitize(run.detail ?? '')}
        </Notice>
      )}
    </header>
  );
}

/** A child belongs to the call that was under way when it began. */
function askedBy(
  { began_at: began, ended_at: ended, decision }: TranscriptStep,
  children: readonly RunSummary[],
): RunSummary[] {
  const isDuring = ({ created_at: at }: RunSummary): boolean => began !== null && began <= at && at <= (ended ?? at);
  return decision === 'tool_call' ? children.filter(isDuring) : [];
}

function Request({ title, text, find }: { title: string; text: string; find: string | undefined }): VNode {
  return (
    <li class="step">
      <span class="node plain">
        <Icon name="person" />
      </span>
      <div class="card">
        <h2>{title}</h2>
        <div class="prose">
          <Text text={text} find={find} />
        </div>
      </div>
    </li>
  );
}

/** The calls of a coding CLI's conversation, or of any other scope, with this run's own marked. */
function ConversationView({
  runId,
  conversation,
  find,
}: {
  runId: string;
  conversation: Conversation;
  find: string | undefined;
}): VNode {
  const { calls, offset, total } = conversation;
  const link = (from: number): string => withQuery(runLink(runId), { from: String(from) });
  return (
    <>
      <ol class="timeline" aria-label="Conversation">
        {calls.map(({ run_id: id, is_prompt: isPrompt, step }, at) =>
          isPrompt && typeof step.result === 'string' && !step.is_cut ? (
            <Request key={id} title="Prompt" text={step.result} find={id === runId ? find : undefined} />
          ) : (
            <Step
              key={id}
              runId={id}
              step={step}
              place={offset + at + 1}
              asked={[]}
              isTarget={id === runId}
              find={find}
            />
          ),
        )}
      </ol>
      {total > PAGE && (
        <nav class="pager" aria-label="Pages">
          {offset > 0 && <a href={link(Math.max(0, offset - PAGE))}>Earlier</a>}
          <span>
            Calls {number(offset + 1)} to {number(offset + calls.length)} of {number(total)}
          </span>
          {offset + PAGE < total && <a href={link(offset + PAGE)}>Later</a>}
          {offset + PAGE < total && <a href={link(Math.floor((total - 1) / PAGE) * PAGE)}>Last</a>}
        </nav>
      )}
    </>
  );
}

export function RunView({ runId, query }: { runId: string; query: URLSearchParams }): VNode {
  const target = /^\d+$/.test(query.get('step') ?? '') ? Number(query.get('step')) : undefined;
  const find = query.get('find') ?? undefined;
  const offset = Math.floor((target ?? 0) / PAGE) * PAGE;
  const { data: transcript, error } = useLive<Transcript>(
    withQuery(`runs/${encodeURIComponent(runId)}`, {
      offset,
      limit: PAGE,
      from: /^\d+$/.exec(query.get('from') ?? '')?.[0],
    }),
    { everyMs: 5000 },
  );
  if (!transcript) return <Missing error={error} />;
  const { run, request, steps, children, conversation } = transcript;
  if (conversation) {
    return (
      <div class="page">
        <Header transcript={transcript} />
        <ConversationView runId={run.id} conversation={conversation} find={find} />
      </div>
    );
  }
  return (
    <div class="page">
      <Header transcript={transcript} />
      <ol class="timeline">
        {request !== null && offset === 0 && (
          <Request
            title={run.parent_run_id === null ? 'Request' : 'Request from another agent'}
            text={request}
            find={target === undefined ? find : undefined}
          />
        )}
        {steps.map((step) => (
          <Step
            key={step.index}
            runId={run.id}
            step={step}
            asked={askedBy(step, children)}
            isTarget={step.index === target}
            find={find}
          />
        ))}
      </ol>
      {run.steps > PAGE && (
        <nav class="pager" aria-label="Pages">
          {offset > 0 && <a href={runLink(run.id, { step: offset - 1 })}>Earlier</a>}
          <span>
            Steps {number(offset)} to {number(offset + steps.length - 1)} of {number(run.steps)}
          </span>
          {offset + PAGE < run.steps && <a href={runLink(run.id, { step: offset + PAGE })}>Later</a>}
          {offset + PAGE < run.steps && <a href={runLink(run.id, { step: run.steps - 1 })}>Last</a>}
        </nav>
      )}
    </div>
  );
}
