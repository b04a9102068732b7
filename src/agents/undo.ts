// `ask undo`: finds what a run changed, and sends one call through the gate that puts it back.
import { targetOf, AgentrtError, isFinished, argsToRun, type StepRecord } from '../core/index.ts';
import { rulesOf } from '../permissions/index.ts';
import type { Project } from '../project/index.ts';
import {
  attachmentOf,
  childrenOf,
  createGate,
  gateRunId,
  runRecordOf,
  runStatusOf,
  stepRecordsOf,
  type Approval,
} from '../runtime/index.ts';
import type { Store } from '../store/index.ts';
import { approversFileFor, decodeChange, planUndo, toolboxWith, undoTool, type Change } from '../tools/index.ts';
import { readDeclaration } from './team.ts';

const FILE_TOOLS = /^(write|edit|move|delete)_file$/;
const SCOPE = 'undo';

export interface Undone {
  readonly restored: readonly string[];
  /** Files that were left as they are, each with the reason. */
  readonly refused: readonly { readonly path: string; readonly reason: string }[];
  /** A sentence for each other thing that the run did. */
  readonly notUndone: readonly string[];
  /** The run of the undo itself, if there was anything to put back. */
  readonly runId?: string;
  /** Why the gate did not carry it out. */
  readonly problem?: string;
}

export interface UndoOptions {
  /** Ends the wait for a decision. The same undo can be sent again. */
  readonly signal: AbortSignal;
  /** `decided` aborts once the approval is no longer pending. */
  readonly onApproval: (approval: Approval, decided: AbortSignal) => Promise<void>;
}

function whyNotUndone({ tool, status }: StepRecord): string {
  if (status !== 'done') return 'nobody knows whether it took effect';
  if (FILE_TOOLS.test(tool)) return 'what it replaced is not kept, as it was too large, was pruned, or was cut short';
  if (tool === 'git_commit') return 'a commit stays; use git revert or git reset';
  return tool === 'run_command' ? 'what a command changes is not recorded' : 'it is not a file tool';
}

async function changesOf(store: Store, runId: string, count: number): Promise<{ changes: Change[]; others: string[] }> {
  const changes: Change[] = [];
  const others: string[] = [];
  for (const step of await stepRecordsOf(store, runId, 0, count)) {
    const { index, tool, status, effect, doubt } = step;
    if (effect === null || effect === 'read_only' || (status !== 'done' && doubt === null)) continue;
    const kept = FILE_TOOLS.test(tool) ? await attachmentOf(store, step) : undefined;
    const record = kept === undefined ? undefined : decodeChange(kept);
    if (record) changes.push({ ...record, tool });
    else others.push(`${`step ${index}, ${tool} ${targetOf(argsToRun(step).value)}`.trim()}: ${whyNotUndone(step)}`);
  }
  for (const { id, owner } of await childrenOf(store, runId)) {
    others.push(`what ${owner.replace(/^agent\//, '')} did for it; for that, run: ask undo ${id}`);
  }
  return { changes, others };
}

/** The key of an undo of this run that is still under way, or else a new one. */
async function keyFor(store: Store, runId: string): Promise<{ key: string; isBegun: boolean }> {
  for (let attempt = 1; ; attempt++) {
    const key = `${runId}/${attempt}`;
    const status = await runStatusOf(store, gateRunId(SCOPE, key));
    if (!status || !isFinished(status)) return { key, isBegun: status !== undefined };
  }
}

/** Throws `invalid_argument` unless `runId` is the finished run of an agent. */
export async function undoRun(project: Project, store: Store, runId: string, options: UndoOptions): Promise<Undone> {
  const run = await runRecordOf(store, runId);
  const agent = /^agent\/([^/]+)$/.exec(run.owner)?.[1];
  if (!agent) throw new AgentrtError('invalid_argument', `run ${runId} is not an agent's answer to a question`);
  if (!isFinished(run.status)) {
    throw new AgentrtError('invalid_argument', `run ${runId} has not ended; wait for it, or use agentrt cancel`);
  }
  const declaration = readDeclaration(project.agentsDir, agent);
  const { changes, others: notUndone } = await changesOf(store, runId, run.steps);
  const scope = { ...project, declaration, rules: rulesOf(declaration) };
  const toolbox = toolboxWith([undoTool(changes)], scope);
  const approvers = approversFileFor(declaration, project);
  const gate = createGate({ store, name: `undo/${agent}`, approvers, takeOverDead: true, ...toolbox });
  const { key, isBegun } = await keyFor(store, runId);
  const call = { scope: SCOPE, key, tool: 'undo', args: { run: runId } };

  for (let isSent = isBegun; ; isSent = true) {
    const plan = planUndo(scope, changes);
    const left = { refused: [...plan.refused].map(([path, reason]) => ({ path, reason })), notUndone };
    if (plan.touched.length === 0 && !isSent) return { restored: [], ...left };
    const outcome = await gate.call(call);
    if (outcome.status === 'done') {
      const { paths = [] } = (outcome.result ?? {}) as { paths?: string[] };
      return { restored: paths, ...left, runId: outcome.runId };
    }
    if (outcome.status !== 'pending' && outcome.status !== 'running') {
      return { restored: [], ...left, runId: outcome.runId, problem: outcome.message };
    }
    const decided = new AbortController();
    const asking = outcome.status === 'pending' && options.onApproval(outcome.approval, decided.signal);
    await Promise.all([asking, gate.wait(outcome.runId, { signal: options.signal }).finally(() => decided.abort())]);
    options.signal.throwIfAborted();
  }
}
