// Records are built from the proposal and the verdict alone, so they hold no source content and no output.
import { basename, dirname } from 'node:path';
import { replaceFiles } from '../files.ts';
import { jsonText } from '../format.ts';
import { WRAPPER_VERSION, type Proposal } from './proposal.ts';
import type { Outcome } from './run.ts';

function stateOf(proposal: Proposal | undefined, status: string): object {
  return {
    status,
    requested_action: proposal?.requested_action ?? null,
    exact_command: proposal?.exact_command ?? null,
    sensitivity: proposal?.sensitivity ?? null,
    expected_reads: proposal?.expected_reads ?? [],
    expected_writes: proposal?.expected_writes ?? [],
  };
}

const headerOf = (runId?: string): object => ({
  schema_version: WRAPPER_VERSION,
  recorded_at: new Date().toISOString(),
  run_id: runId ?? null,
});

/** Writes the runtime state of a proposal to `file`. */
export function writeStateDraft(file: string, proposal: Proposal): void {
  replaceFiles(dirname(file), { [basename(file)]: jsonText({ ...headerOf(), ...stateOf(proposal, 'proposed') }) });
}

/** Writes the three records. There is no `proposal` if the arguments were refused, and no `outcome` before the run. */
export function writeRecords(folder: string, proposal: Proposal | undefined, outcome?: Outcome): void {
  const { status = 'started', approval, runId } = outcome ?? {};
  const header = headerOf(runId);
  const about = { ...header, exact_command: proposal?.exact_command ?? null };
  replaceFiles(folder, {
    'runtime-state.json': jsonText({ ...header, ...stateOf(proposal, status) }),
    'approval-log.json': jsonText({
      ...about,
      decision: approval?.status ?? 'none',
      approval_id: approval?.id ?? null,
      approval_hash: approval?.hash ?? null,
      decided_by: approval?.decidedBy ?? null,
    }),
    'execution-record.json': jsonText({
      ...about,
      status,
      reason: outcome && outcome.status !== 'executed' ? outcome.reason : null,
      exit_code: outcome?.status === 'executed' ? outcome.performed.exitCode : null,
      generated_files: outcome?.status === 'executed' ? outcome.generatedFiles : [],
    }),
  });
}
