// The catalog's files. Their keys are shared with the Python agent-librarian, so none may be added or dropped.
import { withUnseenEscaped } from '../core/index.ts';

export const SCHEMA_VERSION = '0.1.0';
export const DATA_FILES = ['index.json', 'overlap-report.json', 'diagnostics.json'] as const;
export const CATALOG_FILES = [...DATA_FILES, 'catalog.md'] as const;
export const STATUSES = ['parsed', 'partial', 'skipped', 'failed'] as const;
/** Just under the longest text that Node can hold. */
export const MAX_CATALOG_FILE_BYTES = 500 * 1024 * 1024;

export type SourceFormat = 'markdown' | 'yaml' | 'json';
export type FileStatus = (typeof STATUSES)[number];

export interface Entry {
  id: string;
  name: string;
  artifact_type: string;
  taxonomy_bucket: string;
  framework_hint: string | null;
  source_path: string;
  description: string;
  purpose: string;
  activation_triggers: string[];
  inputs: string[];
  outputs: string[];
  tool_scope: string[];
  side_effects: string[];
  dependencies: string[];
  related_files: string[];
  tags: string[];
  owner: string | null;
  version: string | null;
  public_safety_flags: string[];
  discoverability_warnings: string[];
  extraction: {
    source_format: SourceFormat;
    frontmatter: boolean;
    heading_sections: string[];
    confidence: number;
    examples_present?: boolean;
  };
}

export interface Candidate {
  entry_ids: [string, string];
  overlap_type: 'duplicate' | 'capability_overlap';
  shared_terms: string[];
  confidence: number;
  needs_human_review: true;
  recommendation: string;
}

export interface FileDiagnostic {
  source_path: string;
  status: FileStatus;
  parser: SourceFormat | null;
  artifact_type_guess: string | null;
  taxonomy_bucket_guess: string | null;
  warnings: string[];
  /** A cause and a position, never the file's content. */
  error: string | null;
}

interface Header {
  schema_version: string;
  source_root: string;
}

/** The contents of `index.json`, `overlap-report.json` and `diagnostics.json`. */
export interface Catalog {
  index: Header & { synthetic_example: boolean; entry_count: number; entries: Entry[] };
  overlap: Header & { synthetic_example: boolean; candidate_count: number; candidates: Candidate[] };
  diagnostics: Header & {
    generated_at: string;
    summary: Record<FileStatus | 'total_files_seen', number>;
    files: FileDiagnostic[];
  };
}

export function summaryOf(files: readonly FileDiagnostic[]): Catalog['diagnostics']['summary'] {
  const summary = { total_files_seen: files.length, parsed: 0, partial: 0, skipped: 0, failed: 0 };
  for (const { status } of files) summary[status]++;
  return summary;
}

/** Indented JSON that is safe to `cat`. */
export const jsonText = (value: unknown): string => `${withUnseenEscaped(JSON.stringify(value, null, 2))}\n`;

/** Orders text the same way in every locale. */
export function byCodeUnit(a: string, b: string): number {
  return a < b ? -1 : Number(a > b);
}
