import { sanitize } from '../core/index.ts';
import type { Catalog, Entry } from './format.ts';

export const PAGE_TITLE = '# Artifact Catalog';

const ENTITIES: Record<string, string> = { '<': '&lt;', '>': '&gt;', '&': '&amp;' };
// What opens markup inside a line, and what turns a bare address into a link.
const MARKUP = /[\\`*_[\]<>&#|~${}]|:(?=\/\/)|\.(?<=www\.)/gi;

/** Source text as one line of Markdown that shows as it was written (G9). It must not start a line. */
function plain(text: string): string {
  if (text === '') return text;
  const line = sanitize(text.replace(/[ \t\n]{2,}|[\t\n]/g, ' '));
  return line.replace(MARKUP, (mark) => ENTITIES[mark] ?? `\\${mark}`);
}

const listed = (items: readonly string[]): string => plain(items.join(' · '));
const codes = (items: readonly string[]): string => items.map((code) => `\`${code}\``).join(', ');

function section(entry: Entry): string {
  const rows = Object.entries({
    ID: codes([entry.id]),
    Type: `${codes([entry.artifact_type])} (${entry.taxonomy_bucket})`,
    Source: plain(entry.source_path),
    Framework: plain(entry.framework_hint ?? ''),
    Description: plain(entry.description),
    Purpose: entry.purpose === entry.description ? '' : plain(entry.purpose),
    Triggers: listed(entry.activation_triggers),
    Inputs: listed(entry.inputs),
    Outputs: listed(entry.outputs),
    Tools: listed(entry.tool_scope),
    'Side effects': listed(entry.side_effects),
    Dependencies: listed(entry.dependencies),
    'Related files': listed(entry.related_files),
    Tags: listed(entry.tags),
    Owner: plain(entry.owner ?? ''),
    Version: plain(entry.version ?? ''),
    'Safety flags': codes(entry.public_safety_flags),
    Warnings: codes(entry.discoverability_warnings),
  });
  const lines = rows.filter(([, value]) => value !== '').map(([label, value]) => `- ${label}: ${value}\n`);
  return `### ${plain(entry.name)}\n\n${lines.join('')}`;
}

/** The text of `catalog.md`. */
export function pageOf({ index, overlap }: Catalog, pairsLeftOut: number): string {
  const leftOut = pairsLeftOut > 0 ? ` (the closest; ${pairsLeftOut} more are not listed)` : '';
  const head = `${PAGE_TITLE}

Written by agent-librarian, which replaces this file on every run. It is as sensitive as the collection that it describes.

- Source: ${plain(index.source_root)}${index.synthetic_example ? ' (an invented example)' : ''}
- Entries: ${index.entry_count}
- Overlap candidates: ${overlap.candidate_count}${leftOut}
- Schema version: ${index.schema_version}

## Entries
`;
  return [head, ...index.entries.map(section)].join('\n');
}
