import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { AgentrtError } from '../core/index.ts';
import { isWithin } from '../disk/index.ts';
import { BUCKETS, classify } from './classify.ts';
import { EMPTY_DOCUMENT, formatOf, parseDocument } from './document.ts';
import { entryOf, makeIdsUnique } from './entry.ts';
import { existingFolder, realPathOf, replaceFiles } from './files.ts';
import {
  CATALOG_FILES,
  jsonText,
  MAX_CATALOG_FILE_BYTES,
  SCHEMA_VERSION,
  summaryOf,
  type Catalog,
  type Entry,
  type FileDiagnostic,
} from './format.ts';
import { findOverlap } from './overlap.ts';
import { PAGE_TITLE, pageOf } from './page.ts';
import { MAX_FILE_BYTES, readText, scan, SourceError, type Found, type Selection } from './scan.ts';
import { RISK_WARNINGS } from './warnings.ts';

const YIELD_EVERY_MS = 100;
const LAST_SECOND_OF_9999 = 253_402_300_799;

export interface CatalogOptions extends Selection {
  /** The folder to write into. */
  readonly out: string;
  /** Called every so often while files are read, and not at all in a quick scan. */
  readonly onProgress?: ((filesRead: number, filesFound: number) => void) | undefined;
  /** An aborted run writes nothing. */
  readonly signal?: AbortSignal | undefined;
}

export interface CatalogResult extends Catalog {
  /** Pairs past the limit of `overlap-report.json`. */
  readonly pairsLeftOut: number;
}

interface Examined {
  readonly diagnostic: FileDiagnostic;
  readonly entry?: Entry;
  readonly modifiedMs?: number;
}

function examine(root: string, { path, kind, location }: Found): Examined {
  const rootName = basename(root);
  const format = kind === 'file' ? formatOf(path) : undefined;
  const diagnose = (found: Pick<FileDiagnostic, 'status'> & Partial<FileDiagnostic>): FileDiagnostic => {
    const { type } = classify(path, rootName, EMPTY_DOCUMENT.keys);
    const guess = { artifact_type_guess: type, taxonomy_bucket_guess: BUCKETS[type] };
    const usual = {
      source_path: path,
      status: found.status,
      parser: format ?? null,
      ...guess,
      warnings: [],
      error: null,
    };
    return { ...usual, ...found };
  };
  if (kind === 'closed') return { diagnostic: diagnose({ status: 'failed', error: 'a folder that cannot be listed' }) };
  if (kind === 'link') return { diagnostic: diagnose({ status: 'skipped', warnings: ['link_not_followed'] }) };
  if (!format) return { diagnostic: diagnose({ status: 'skipped', warnings: ['unsupported_file_type'] }) };
  try {
    const { text, modifiedMs } = readText(location, MAX_FILE_BYTES);
    const document = parseDocument(format, text);
    const entry = entryOf({ path, rootName, format, text, document });
    const warnings = [...document.flaws, ...entry.discoverability_warnings];
    const diagnostic = diagnose({
      status: warnings.every((code) => RISK_WARNINGS.includes(code)) ? 'parsed' : 'partial',
      artifact_type_guess: entry.artifact_type,
      taxonomy_bucket_guess: entry.taxonomy_bucket,
      warnings,
    });
    return { diagnostic, entry, modifiedMs };
  } catch (error) {
    if (!(error instanceof SourceError)) throw error;
    return { diagnostic: diagnose({ status: 'failed', error: error.message }) };
  }
}

async function examineAll(root: string, out: string, options: CatalogOptions): Promise<Examined[]> {
  const found = scan(root, out, options);
  const examined: Examined[] = [];
  let yieldedAt = Date.now();
  for (const file of found) {
    examined.push(examine(root, file));
    if (Date.now() - yieldedAt < YIELD_EVERY_MS) continue;
    options.onProgress?.(examined.length, found.length);
    // Reads are synchronous for speed; this lets the caller's timers run, such as the renewal of a lease.
    await setImmediate();
    options.signal?.throwIfAborted();
    yieldedAt = Date.now();
  }
  return examined;
}

function earlierText(out: string, name: string): string {
  try {
    return readText(join(out, name), MAX_CATALOG_FILE_BYTES).text;
  } catch {
    return '';
  }
}

function refuseToChangeSources(root: string, out: string): void {
  if (out === root) throw new AgentrtError('invalid_output', 'the output folder is the source itself; choose another');
  if (!isWithin(root, out)) return;
  const present = CATALOG_FILES.filter((name) => existsSync(join(out, name)));
  const isOurs = (text: string): boolean =>
    text.startsWith(PAGE_TITLE) || /"schema_version".*"source_root"/s.test(text);
  if (present.length === 0 || present.some((name) => isOurs(earlierText(out, name).slice(0, 200)))) return;
  const message = `the ${present[0]} in the output folder is a source file, not part of a catalog; choose another folder`;
  throw new AgentrtError('invalid_output', message);
}

function timestamp(seconds: number): string {
  const date = new Date(Math.floor(Math.min(seconds, LAST_SECOND_OF_9999)) * 1000);
  return date.toISOString().replace('.000Z', 'Z');
}

function fixedDate(): string | undefined {
  const epoch = process.env['SOURCE_DATE_EPOCH']?.trim();
  if (!epoch) return undefined;
  if (/^\d+$/.test(epoch) && Number(epoch) <= LAST_SECOND_OF_9999) return timestamp(Number(epoch));
  throw new AgentrtError(
    'invalid_date',
    `SOURCE_DATE_EPOCH is "${epoch}"; set it to whole seconds since 1970, or unset it`,
  );
}

/** The date of the catalog in `out`, if the new one differs from it in nothing else. */
function keptDate(out: string, indexText: string, diagnostics: Catalog['diagnostics']): string | undefined {
  if (earlierText(out, 'index.json') !== indexText) return undefined;
  const earlier = earlierText(out, 'diagnostics.json');
  const [, date] = /"generated_at": "(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ)"/.exec(earlier) ?? [];
  return earlier === jsonText({ ...diagnostics, generated_at: date }) ? date : undefined;
}

/**
 * Catalogs the folder `source` into the four files of `options.out`. A file that cannot be read becomes a
 * diagnostic. The clock plays no part, so the same input gives the same bytes: `generated_at` is SOURCE_DATE_EPOCH, or
 * else the date already in `out` if nothing else changed, or else the time when the newest source was modified.
 */
export async function catalog(source: string, options: CatalogOptions): Promise<CatalogResult> {
  const root = existingFolder(source);
  const out = realPathOf(options.out);
  const fixed = fixedDate();
  refuseToChangeSources(root, out);

  const examined = await examineAll(root, out, options);
  const entries = examined.flatMap(({ entry }) => entry ?? []);
  const files = examined.map(({ diagnostic }) => diagnostic);
  makeIdsUnique(entries);
  const { candidates, pairsLeftOut, warnings } = findOverlap(entries);
  for (const [entry, codes] of warnings) entry.discoverability_warnings.push(...codes);

  const header = { schema_version: SCHEMA_VERSION, source_root: basename(root) };
  const marked = { ...header, synthetic_example: header.source_root === 'sample-collection' };
  const newestMs = examined.reduce((newest, { modifiedMs = 0 }) => Math.max(newest, modifiedMs), 0);
  const index = { ...marked, entry_count: entries.length, entries };
  const overlap = { ...marked, candidate_count: candidates.length, candidates };
  const diagnostics = { ...header, generated_at: timestamp(newestMs / 1000), summary: summaryOf(files), files };
  const indexText = jsonText(index);
  diagnostics.generated_at = fixed ?? keptDate(out, indexText, diagnostics) ?? diagnostics.generated_at;

  options.signal?.throwIfAborted();
  replaceFiles(out, {
    'index.json': indexText,
    'overlap-report.json': jsonText(overlap),
    'diagnostics.json': jsonText(diagnostics),
    'catalog.md': pageOf({ index, overlap, diagnostics }, pairsLeftOut),
  });
  return { index, overlap, diagnostics, pairsLeftOut };
}
