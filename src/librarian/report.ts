import { clip, sanitize } from '../core/index.ts';
import { byCodeUnit, STATUSES, type Catalog, type FileDiagnostic } from './format.ts';
import { OVERLAP_WARNINGS } from './overlap.ts';
import { RISK_WARNINGS } from './warnings.ts';

const SHOWN = 10;

function block(title: string, rows: readonly string[], shown = Infinity, whereIsTheRest = ''): string {
  const lines = rows.slice(0, shown).map((row) => `- ${sanitize(clip(row, 1000))}`);
  if (rows.length > shown) lines.push(`- and ${rows.length - shown} more, in ${whereIsTheRest}`);
  return [title, ...(rows.length > 0 ? lines : ['- none'])].join('\n');
}

function tally(codes: readonly string[]): string[] {
  const counts = new Map<string, number>();
  for (const code of codes) counts.set(code, (counts.get(code) ?? 0) + 1);
  return [...counts].sort((a, b) => b[1] - a[1] || byCodeUnit(a[0], b[0])).map(([code, count]) => `${code}: ${count}`);
}

/** Failed files first, then those with the most risks, then those with the most warnings. */
function worstFiles(files: readonly FileDiagnostic[]): string[] {
  const failed = ({ status }: FileDiagnostic): number => Number(status === 'failed');
  const risks = ({ warnings }: FileDiagnostic): number =>
    RISK_WARNINGS.filter((code) => warnings.includes(code)).length;
  return files
    .filter((file) => failed(file) || (file.status !== 'skipped' && file.warnings.length > 0))
    .sort((a, b) => failed(b) - failed(a) || risks(b) - risks(a) || b.warnings.length - a.warnings.length)
    .map((file) => `${file.source_path}: ${failed(file) ? `failed, ${file.error}` : file.warnings.join(', ')}`);
}

/** A review of a catalog as text that is safe to print (G9). */
export function report({ index, overlap, diagnostics }: Catalog): string {
  const { entries } = index;
  const warnings = entries.flatMap((entry) => entry.discoverability_warnings);
  const paths = new Map(entries.map((entry) => [entry.id, entry.source_path]));
  const closest = overlap.candidates
    .toSorted((a, b) => b.confidence - a.confidence)
    .map(({ confidence, overlap_type, entry_ids }) => {
      return `${confidence.toFixed(2)} ${overlap_type}: ${entry_ids.map((id) => paths.get(id)).join(' and ')}`;
    });
  const flagged = entries
    .filter((entry) => entry.public_safety_flags.length > 0)
    .map((entry) => `${entry.source_path}: ${entry.public_safety_flags.join(', ')}`);
  const broad = entries
    .filter((entry) => entry.discoverability_warnings.includes('overbroad_tool_scope'))
    .map((entry) => `${entry.source_path}: ${clip(entry.tool_scope.join(', '), 100)}`);
  const statuses = STATUSES.map((status) => `${status}: ${diagnostics.summary[status]}`);

  return [
    `Review of the catalog of ${sanitize(index.source_root)}`,
    block('Summary', [
      `Catalog entries: ${entries.length}`,
      `Entries with warnings: ${entries.filter((entry) => entry.discoverability_warnings.length > 0).length}`,
      `Overlap candidates: ${overlap.candidates.length}`,
      `Generated at: ${diagnostics.generated_at}`,
      `Schema version: ${index.schema_version}`,
    ]),
    block('Entries by type', tally(entries.map((entry) => entry.artifact_type))),
    block('Files by status', statuses),
    block('Entries by warning', tally(warnings)),
    block('Pairs by kind', tally(overlap.candidates.map((pair) => OVERLAP_WARNINGS[pair.overlap_type]))),
    block('Worst files', worstFiles(diagnostics.files), SHOWN, 'diagnostics.json'),
    block('Closest pairs', closest, SHOWN, 'overlap-report.json'),
    block('Possible secrets and private data', flagged, SHOWN, 'index.json'),
    block('Broad tool scopes', broad, SHOWN, 'index.json'),
    'These findings say where a person should look. They decide nothing, and do not make a catalog safe to publish.',
  ].join('\n\n');
}
