import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { ErrorObject } from 'ajv';
import diagnosticsSchema from '../../schemas/diagnostics.schema.json' with { type: 'json' };
import indexSchema from '../../schemas/index.schema.json' with { type: 'json' };
import overlapSchema from '../../schemas/overlap-report.schema.json' with { type: 'json' };
import { clip } from '../core/index.ts';
import { parseJson } from './data.ts';
import { existingFolder } from './files.ts';
import { MAX_CATALOG_FILE_BYTES, summaryOf, type Catalog } from './format.ts';
import { readText, SourceError } from './scan.ts';

/** Each problem names its file and place, and may quote the catalog: sanitise it before it reaches a terminal. */
export type Validation =
  { readonly valid: true; readonly catalog: Catalog } | { readonly valid: false; readonly problems: readonly string[] };

const quoted = (value: unknown): string => clip(JSON.stringify(value), 200);

function describe({ instancePath, message = 'is invalid', params }: ErrorObject): string {
  const detail: unknown = params['additionalProperty'] ?? params['allowedValues'] ?? params['allowedValue'];
  return `${instancePath || 'the top level'} ${message}${detail === undefined ? '' : ` (${quoted(detail)})`}`;
}

/** What a schema cannot say: that the counts are right, and that the three files come from one run. */
function* contradictions({ index, overlap, diagnostics }: Catalog): Generator<string> {
  if (index.entry_count !== index.entries.length) {
    yield `index.json: entry_count is ${index.entry_count}, but there are ${index.entries.length} entries`;
  }
  if (overlap.candidate_count !== overlap.candidates.length) {
    yield `overlap-report.json: candidate_count is ${overlap.candidate_count}, but there are ${overlap.candidates.length} candidates`;
  }
  if (!isDeepStrictEqual(diagnostics.summary, summaryOf(diagnostics.files))) {
    yield 'diagnostics.json: summary does not count the files listed';
  }
  if (overlap.source_root !== index.source_root) yield 'overlap-report.json: source_root differs from index.json';
  if (diagnostics.source_root !== index.source_root) yield 'diagnostics.json: source_root differs from index.json';

  const ids = new Set(index.entries.map(({ id }) => id));
  for (const id of new Set(overlap.candidates.flatMap(({ entry_ids }) => entry_ids))) {
    if (!ids.has(id)) yield `overlap-report.json: ${quoted(id)} is not an entry of index.json`;
  }
  const read = diagnostics.files.filter(({ status }) => status === 'parsed' || status === 'partial');
  const paths = new Set(read.map((file) => file.source_path));
  for (const { source_path: path } of index.entries) {
    if (!paths.delete(path)) yield `index.json: ${quoted(path)} has no matching file in diagnostics.json`;
  }
  for (const path of paths) yield `diagnostics.json: ${quoted(path)} has no entry in index.json`;
}

/** Checks the three JSON files in `folder` against their schemas, and then against each other. */
export async function validate(folder: string): Promise<Validation> {
  const root = existingFolder(folder);
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const ajv = new Ajv2020({ allErrors: true, allowUnionTypes: true, validateSchema: false });
  const problems: string[] = [];
  const load = (name: string, schema: object): unknown => {
    try {
      const value = parseJson(readText(join(root, name), MAX_CATALOG_FILE_BYTES).text);
      if (!ajv.validate(schema, value))
        for (const error of ajv.errors ?? []) problems.push(`${name}: ${describe(error)}`);
      return value;
    } catch (error) {
      if (!(error instanceof SourceError)) throw error;
      problems.push(`${name}: ${error.message}`);
      return undefined;
    }
  };
  const catalog = {
    index: load('index.json', indexSchema),
    overlap: load('overlap-report.json', overlapSchema),
    diagnostics: load('diagnostics.json', diagnosticsSchema),
  } as Catalog;
  const found = problems.length > 0 ? problems : [...contradictions(catalog)];
  return found.length > 0 ? { valid: false, problems: found } : { valid: true, catalog };
}
