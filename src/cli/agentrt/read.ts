import { clip, sanitize } from '../../core/index.ts';
import {
  countEvents,
  eventJson,
  eventText,
  findRuns,
  formatApproval,
  formatTime,
  listPauses,
  listPending,
  listRuns,
  resolveId,
  runEvents,
  showRun,
  summarizeApproval,
  type RunDetails,
  type RunSummary,
  type StepSummary,
} from '../../operator/index.ts';
import { formatTable, print, printJson } from '../shared/index.ts';
import { command, moreLine, noWords, pageJson, pageOf, PAGING, runWord } from './command.ts';
import { filterOf, FILTERS, hasFilter, inDoubtIn, runStatusIn } from './filters.ts';
import { pauseLine } from './pause-line.ts';

const RUNS_PER_READ = 1000;
const RUN_COLUMNS = ['RUN', 'STATUS', 'REASON', 'STEPS', 'CREATED', 'APPROVAL', 'GOAL'];
const STEP_COLUMNS = ['STEP', 'TOOL', 'DECISION', 'STATUS', 'POLICY', 'OBSERVATION', 'SUMMARY'];

const printIfAny = (line: string | undefined): void => (line === undefined ? undefined : print(line));

function runRow({ id, status, reason, steps, created_at, pending_approval_id, goal }: RunSummary): string[] {
  return [id, status, reason ?? '-', String(steps), formatTime(created_at), pending_approval_id ?? '-', clip(goal, 60)];
}

export const runs = command({
  flags: { ...PAGING, ...FILTERS },
  prepare(flags, words) {
    noWords(words);
    const page = pageOf(flags, 100);
    const [filterIn, status] = [filterOf(flags), runStatusIn(flags)];
    return async ({ store, json }) => {
      const filter = hasFilter(flags) && { ...(await filterIn(store)), ...status };
      // Later pages go on from the same newest run, however many begin meanwhile.
      let newest: number | undefined;
      let total: number | undefined;
      let shown = 0;
      if (json) print('{"runs": [', '');
      while (shown < page.limit) {
        const limit = Math.min(RUNS_PER_READ, page.limit - shown);
        const next = { limit, offset: page.offset + shown };
        newest ??= (await listRuns(store, { limit: 0 })).total;
        const read = await (filter
          ? findRuns(store, filter, newest, next)
          : listRuns(store, { ...next, total: newest }));
        total = read.total;
        if (read.runs.length === 0) break;
        if (json) print(`${shown > 0 ? ',' : ''}\n${read.runs.map((run) => JSON.stringify(run)).join(',\n')}`, '');
        else print(formatTable([...(shown > 0 ? [] : [RUN_COLUMNS]), ...read.runs.map(runRow)]));
        shown += read.runs.length;
        if (read.runs.length < limit) break;
      }
      const more = moreLine('run(s)', total ?? 0, page, shown);
      if (json)
        print(`\n], ${JSON.stringify({ total, ...pageJson(page), truncated: more ? true : undefined }).slice(1)}`);
      else if (shown === 0) print(total ? `no runs at -offset ${page.offset}; there are ${total}` : 'no runs');
      else printIfAny(more);
    };
  },
});

export const pending = command({
  flags: { ...PAGING, ...FILTERS, full: 'switch' },
  prepare({ full, ...flags }, words) {
    noWords(words);
    const [filterIn, inDoubt] = [filterOf(flags), inDoubtIn(flags)];
    const page = pageOf(flags, 100);
    return async ({ store, db, json }) => {
      const { approvals, total } = await listPending(store, { ...page, ...(await filterIn(store)), inDoubt });
      const pauses = await listPauses(store);
      const more = moreLine('pending approval(s)', total, page, approvals.length);
      if (json) {
        const summaries = approvals.map((approval) => summarizeApproval(approval, { full }));
        const paused = pauses.length > 0 ? pauses : undefined;
        return printJson({
          approvals: summaries,
          total,
          ...pageJson(page),
          truncated: more ? true : undefined,
          pauses: paused,
        });
      }
      for (const each of pauses) print(pauseLine(each));
      if (pauses.length > 0) print('the runs that are held are listed by: agentrt runs -status paused');
      const blocks = approvals.map(
        (approval) => `run ${sanitize(approval.runId)}\n${formatApproval(approval, { db, full })}`,
      );
      print(
        blocks.join('\n\n') ||
          (total ? `no approvals at -offset ${page.offset}; there are ${total}` : 'no pending approvals'),
      );
      printIfAny(more);
    };
  },
});

function header({ run, child_run_ids }: RunDetails): string {
  const { model_calls, input_tokens, output_tokens, cost_usd } = run;
  const cached = run.cached_input_tokens > 0 ? ` (${run.cached_input_tokens} cached)` : '';
  const lines: [string, string | null | false][] = [
    ['run', run.id],
    ['goal', run.goal],
    ['status', `${run.status}${run.reason ? ` (${run.reason}${run.detail ? `: ${run.detail}` : ''})` : ''}`],
    ['owner', run.owner !== 'default' && run.owner],
    ['parent', run.parent_run_id],
    ...child_run_ids.map((id): [string, string] => ['child', id]),
    ['waits on', run.waiting_on_run_id],
    ['manifest', run.manifest_sha256],
    ['steps', String(run.steps)],
    [
      'model',
      model_calls > 0 &&
        `${model_calls} call(s), ${input_tokens} input${cached} and ${output_tokens} output tokens, $${cost_usd.toFixed(4)} estimated`,
    ],
    ['created', formatTime(run.created_at)],
    ['finished', run.finished_at ? formatTime(run.finished_at) : '-'],
  ];
  return formatTable(lines.filter((line): line is [string, string] => typeof line[1] === 'string'));
}

function stepRow({ index, tool, decision, status, policy, observation, summary, in_doubt }: StepSummary): string[] {
  const said = summary ?? (in_doubt ? 'it may have taken effect' : '');
  return [String(index), clip(tool, 60) || '-', decision, status, policy ?? '-', observation ?? '-', clip(said, 60)];
}

export const show = command({
  flags: { ...PAGING, full: 'switch', step: 'count' },
  async prepare({ full, step, ...flags }, words) {
    const typed = runWord(words);
    if (step !== undefined) return (await import('./step.ts')).showingStep(typed, step, flags);
    const page = pageOf(flags, 500);
    return async ({ store, db, json }) => {
      const details = await showRun(store, await resolveId(store, 'run', typed), page);
      const { run, steps, steps_total, approvals, approvals_total } = details;
      if (json) {
        const summaries = approvals.map((approval) => summarizeApproval(approval, { full }));
        const [only] = approvals_total === 1 ? (await showRun(store, run.id, { limit: 1 })).approvals : [];
        const waiting = only && summarizeApproval(only, { full });
        return printJson({ ...details, approvals: summaries, pending_approval: waiting, ...pageJson(page) });
      }
      print(header(details));
      for (const approval of approvals) print(`\n${formatApproval(approval, { db, full })}`);
      printIfAny(moreLine('pending approval(s)', approvals_total, page, approvals.length));
      if (steps.length > 0) print(`\n${formatTable([STEP_COLUMNS, ...steps.map(stepRow)])}`);
      printIfAny(moreLine('step(s)', steps_total, page, steps.length));
    };
  },
});

export const events = command({
  flags: { ...PAGING, follow: 'switch' },
  prepare({ follow, ...flags }, words) {
    const typed = runWord(words);
    const page = pageOf(flags, follow ? 0 : 500);
    return async ({ store, json }) => {
      const runId = await resolveId(store, 'run', typed);
      let returned = 0;
      for await (const event of runEvents(store, runId, { ...page, follow })) {
        print(json ? eventJson(event) : eventText(event));
        returned++;
      }
      if (returned < page.limit) return;
      const total = await countEvents(store, runId);
      const more = moreLine('event(s)', total, page, returned);
      printIfAny(
        more && json ? JSON.stringify({ meta: true, truncated: true, total, returned, offset: page.offset }) : more,
      );
    };
  },
});
