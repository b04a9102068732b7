import { sanitize } from '../core/index.ts';
import { catalog, type CatalogOptions } from './catalog.ts';
import { report } from './report.ts';
import { validate } from './validate.ts';

const SHOWN_PROBLEMS = 20;

/** One invocation of `agent-librarian`. */
export type Action =
  | {
      readonly action: 'catalog';
      readonly source: string;
      readonly out: string;
      readonly include?: readonly string[];
      readonly exclude?: readonly string[];
      readonly strict?: boolean;
    }
  | { readonly action: 'validate' | 'report'; readonly folder: string };

/** What the command prints, already sanitised, and how it exits. */
export interface Performed {
  readonly exitCode: 0 | 1 | 2;
  readonly output: string;
  readonly notices: readonly string[];
}

type Hooks = Pick<CatalogOptions, 'mayRead' | 'onProgress' | 'signal'>;

function firstOf(lines: readonly string[]): string[] {
  const more = lines.length > SHOWN_PROBLEMS ? [`and ${lines.length - SHOWN_PROBLEMS} more`] : [];
  return [...lines.slice(0, SHOWN_PROBLEMS), ...more];
}

async function performCatalog(action: Action & { action: 'catalog' }, hooks: Hooks): Promise<Performed> {
  const { index, overlap, diagnostics, pairsLeftOut } = await catalog(action.source, { ...action, ...hooks });
  const { total_files_seen: seen, parsed, partial, skipped, failed } = diagnostics.summary;
  const failures = diagnostics.files.filter(({ status }) => status === 'failed');
  const isStrictFailure = action.strict === true && failed > 0;
  const notices = firstOf(failures.map((file) => `failed: ${file.source_path}: ${file.error}`));
  if (seen === 0) notices.push('no file was found; check the source folder and any patterns');
  if (pairsLeftOut > 0) notices.push(`only the closest pairs are listed, and ${pairsLeftOut} more are not`);
  if (isStrictFailure) notices.push('error: --strict allows no failed file; fix or exclude those above');
  const output = [
    `Wrote the catalog to ${sanitize(action.out)}`,
    `Entries: ${index.entry_count}`,
    `Overlap candidates: ${overlap.candidate_count}`,
    `Files: ${parsed} parsed, ${partial} partial, ${skipped} skipped, ${failed} failed`,
  ];
  return { exitCode: isStrictFailure ? 2 : 0, output: output.join('\n'), notices: notices.map(sanitize) };
}

/** The backend behind the command, the wrapper and the agents' tools. Throws when a folder or pattern is unusable. */
export async function perform(action: Action, hooks: Hooks = {}): Promise<Performed> {
  if (action.action === 'catalog') return performCatalog(action, hooks);
  const checked = await validate(action.folder);
  if (!checked.valid) {
    const verdict = `error: ${action.folder} is not a valid catalog; write it again with agent-librarian catalog`;
    return { exitCode: 1, output: '', notices: [...firstOf(checked.problems), verdict].map(sanitize) };
  }
  const valid = `${sanitize(action.folder)} is a valid catalog (entries: ${checked.catalog.index.entry_count})`;
  return { exitCode: 0, output: action.action === 'report' ? report(checked.catalog) : valid, notices: [] };
}
