import { createRequire } from 'node:module';
import { shellWord } from '../../core/index.ts';
import type { Action } from '../action.ts';
import { CATALOG_FILES, DATA_FILES } from '../format.ts';
import { exactCommand } from './command.ts';
import { defaultSensitivity, SENSITIVITY_RULES, type Sensitivity } from './sensitivity.ts';

/** The format version of the proposal and of the three records. */
export const WRAPPER_VERSION = '0.1.0';

const SUMMARY_SCHEMA = 'agentrt/schemas/review-summary.schema.json';

export interface Proposal {
  readonly schema_version: string;
  readonly requested_action: Action['action'];
  readonly exact_command: string;
  readonly expected_reads: readonly string[];
  readonly expected_writes: readonly string[];
  readonly expected_generated_files: readonly string[];
  readonly approval_required: true;
  readonly approval_instruction: string;
  readonly sensitivity: Sensitivity;
  readonly sensitivity_warning: string;
  readonly execution_blocked: boolean;
  readonly source_protection_note: string;
  readonly non_certification_note: string;
  readonly summary_handoff: { readonly schema: string; readonly note: string };
}

// Not `join`, which would remove a `..` that follows a link and so name another file.
const filesIn = (folder: string, names: readonly string[]): string[] =>
  names.map((name) => (folder.endsWith('/') ? folder + name : `${folder}/${name}`));

/** Describes an action without running it. Throws `refused` for shell syntax in a path or pattern. */
export function propose(action: Action, stated?: Sensitivity): Proposal {
  const command = exactCommand(action);
  const isCatalog = action.action === 'catalog';
  const sensitivity = stated ?? defaultSensitivity(isCatalog ? [action.source, action.out] : [action.folder]);
  const { mayRun, warning } = SENSITIVITY_RULES[sensitivity];
  return {
    schema_version: WRAPPER_VERSION,
    requested_action: action.action,
    exact_command: command,
    expected_reads: isCatalog ? [action.source] : filesIn(action.folder, DATA_FILES),
    expected_writes: isCatalog ? [action.out] : [],
    expected_generated_files: isCatalog ? filesIn(action.out, CATALOG_FILES) : [],
    approval_required: true,
    approval_instruction: `To approve, repeat this with run in place of propose, and add --approve-exact ${shellWord(command)}`,
    sensitivity,
    sensitivity_warning: warning,
    execution_blocked: !mayRun,
    source_protection_note: 'Source files are only read. None is executed, edited, merged or deleted.',
    non_certification_note: 'The output is as sensitive as its source. Nothing here certifies it as safe to publish.',
    summary_handoff: {
      schema: createRequire(import.meta.url).resolve(SUMMARY_SCHEMA),
      note: "No summary is written. Anyone who writes one can use this schema; the catalog's files stay the authority.",
    },
  };
}
