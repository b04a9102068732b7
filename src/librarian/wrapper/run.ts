import { randomUUID } from 'node:crypto';
import { isObject, messageOf, sanitize, type Policy } from '../../core/index.ts';
import { approveShown, rejectShown, withdraw } from '../../operator/index.ts';
import {
  declareTool,
  perform as performCall,
  Permits,
  type Approval,
  type GateOutcome,
  type ToolCode,
} from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { perform, type Action, type Performed } from '../action.ts';
import type { CatalogOptions } from '../catalog.ts';
import type { Proposal } from './proposal.ts';
import { SENSITIVITY_RULES } from './sensitivity.ts';

export interface RunOptions extends Pick<CatalogOptions, 'onProgress'> {
  readonly store: Store;
  /** The command as the person gave it back. */
  readonly approveExact: string | undefined;
  readonly by: string;
}

export type Outcome = { readonly runId?: string; readonly approval?: Approval } & (
  | { readonly status: 'refused'; readonly reason: string }
  | { readonly status: 'executed'; readonly performed: Performed; readonly generatedFiles: readonly string[] }
  /** The gate could not see the call through, and the backend may have run. */
  | { readonly status: 'interrupted'; readonly reason: string }
);

/** The sensitivity rules: a class that may run needs the exact command approved, and any other is denied. */
function policyFor({ sensitivity, exact_command, expected_reads, expected_writes }: Proposal): Policy {
  const { mayRun, warning } = SENSITIVITY_RULES[sensitivity];
  if (!mayRun) return () => ({ outcome: 'deny', reason: warning });
  return () => ({
    outcome: 'require_approval',
    reason: `${sensitivity} material runs after exact approval`,
    kind: 'exact_command',
    capability: { exact_command },
    presentation: { sensitivity, expected_reads, expected_writes },
  });
}

/** Turns what the person typed into the decision on the gate's approval. A wrong text is not recorded. */
function decide({ id, runId, hash, capability }: Approval, { store, approveExact, by }: RunOptions): Promise<Approval> {
  const shown = { runId, approvalId: id, hash, by };
  if (isObject(capability) && approveExact !== undefined && approveExact === capability['exact_command']) {
    return approveShown(store, shown);
  }
  const note = approveExact === undefined ? '--approve-exact is missing' : '--approve-exact is not the exact command';
  return rejectShown(store, { ...shown, note });
}

const PAUSED = 'changes are paused, so nothing ran; run it again after agentrt unpause';

const messageIn = (outcome: GateOutcome): string =>
  ('message' in outcome ? outcome.message : undefined) ?? `run ${outcome.runId} is ${outcome.status}`;

type CatalogProgress = Pick<CatalogOptions, 'onProgress'> & { readonly signal: AbortSignal };
type Executed = Outcome & { readonly status: 'executed' };

async function execute(approved: Action, proposal: Proposal, options: CatalogProgress): Promise<Executed> {
  try {
    const performed = await perform(approved, options);
    return { status: 'executed', performed, generatedFiles: proposal.expected_generated_files };
  } catch (error) {
    if (options.signal.aborted) throw error;
    const notices = [`error: ${sanitize(messageOf(error))}`];
    return { status: 'executed', performed: { exitCode: 2, output: '', notices }, generatedFiles: [] };
  }
}

/** Takes a proposed action through the gate as a new run. */
export async function run(action: Action, proposal: Proposal, options: RunOptions): Promise<Outcome> {
  const { store, onProgress } = options;
  const tool = declareTool({
    name: 'agent-librarian',
    description: 'Catalog a collection of agents, or validate or report on a catalog.',
    input: { type: 'object', required: ['action'], properties: { action: { const: action.action } } },
    effect: action.action === 'catalog' ? 'local_mutation' : 'read_only',
  });
  const code: ToolCode<Executed> = {
    execute: (approved, { signal }) => execute(approved as unknown as Action, proposal, { signal, onProgress }),
    // No store keeps what the backend prints.
    record: ({ performed, generatedFiles }) => ({ exit_code: performed.exitCode, paths: generatedFiles }),
  };

  const permits = new Permits({ store, name: 'agent-librarian-wrapper', tools: [tool], policy: policyFor(proposal) });
  const call = { key: randomUUID(), tool: tool.name, args: action };
  const { outcome: asked } = await performCall(permits, call, { code });
  const { runId } = asked;
  if (asked.status !== 'pending') return { status: 'refused', runId, reason: messageIn(asked) };

  const approval = await decide(asked.approval, options);
  const { outcome, returned } = await performCall(permits, { runId }, { code });
  if (returned) return { ...returned.value, runId, approval };
  if (outcome.status === 'running' && outcome.paused) {
    await withdraw(store, { runId, by: options.by, reason: 'abandoned', note: PAUSED });
    return { status: 'refused', runId, approval, reason: PAUSED };
  }
  if (outcome.status !== 'rejected') return { status: 'interrupted', runId, approval, reason: messageIn(outcome) };
  const reason = `${outcome.note}, so nothing ran; the command to approve is: ${proposal.exact_command}`;
  return { status: 'refused', runId, approval, reason };
}
