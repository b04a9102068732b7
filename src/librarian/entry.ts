import { posix } from 'node:path';
import { isList, isObject } from '../core/index.ts';
import { BUCKETS, classify } from './classify.ts';
import { fieldName, type Document } from './document.ts';
import type { Entry, SourceFormat } from './format.ts';
import { wordsOf } from './terms.ts';
import { safetyFlags, warningsFor } from './warnings.ts';

export interface Source {
  readonly path: string;
  /** The name of the folder that `path` starts from. */
  readonly rootName: string;
  readonly format: SourceFormat;
  readonly text: string;
  readonly document: Document;
}

const LONGEST_FIELD = 'activation_triggers';
const BULLET = /^(?:[-*+]|\d+[.)])\s+/;

function textOf(value: unknown): string {
  if (typeof value === 'string') return value.trim();
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return itemsOf(value).join('; ');
}

function itemsOf(value: unknown): string[] {
  if (value === null || value === undefined) return [];
  if (isList(value)) return value.map(textOf).filter(Boolean);
  if (isObject(value)) return Object.entries(value).map(([key, child]) => `${key}: ${textOf(child)}`.trim());
  const lines = textOf(value).split('\n');
  return lines.map((line) => line.trim().replace(BULLET, '')).filter(Boolean);
}

/** The items of `value`, without repeats in any case. */
function list(value: unknown): string[] {
  if (value === undefined) return [];
  const seen = new Set<string>();
  return itemsOf(value).filter((item) => seen.size < seen.add(item.toLowerCase()).size);
}

/** The first value that is not empty, among the fields with these `names`. */
function first(place: ReadonlyMap<string, unknown>, names: string[]): unknown {
  const name = names.find((name) => place.has(name) && textOf(place.get(name)) !== '');
  return name === undefined ? undefined : place.get(name);
}

function nameFromPath({ path, rootName }: Source): string {
  const { dir, base, name } = posix.parse(path);
  const words = /^(skill|agent)\.md$/i.test(base) ? posix.basename(dir) || rootName : name;
  return words
    .replace(/[-_]/g, ' ')
    .toLowerCase()
    .replace(/(?<![\p{L}\p{M}])\p{L}/gu, (letter) => letter.toUpperCase());
}

function idFromPath(path: string): string {
  return wordsOf(path.slice(0, path.lastIndexOf('.'))).join('-') || 'entry';
}

/**
 * Makes ids unique by numbering the later entries that share one. It skips any id that another entry has from its own
 * path.
 */
export function makeIdsUnique(entries: readonly Entry[]): void {
  const taken = new Set(entries.map(({ id }) => id));
  const lastNumbers = new Map<string, number>();
  for (const entry of entries) {
    const { id } = entry;
    let number = lastNumbers.get(id);
    if (number !== undefined) {
      while (taken.has(entry.id)) entry.id = `${id}-${++number}`;
      taken.add(entry.id);
    }
    lastNumbers.set(id, number ?? 1);
  }
}

export function entryOf(source: Source): Entry {
  const { path, rootName, format, document } = source;
  const { keys, title } = document;
  const sections = new Map<string, string>();
  document.sections.forEach((text, heading) => {
    if (heading.length <= LONGEST_FIELD.length) sections.set(fieldName(heading), text);
  });
  const key = (...names: string[]): unknown => first(keys, names);
  const field = (...names: string[]): unknown => first(keys, names) ?? first(sections, names);

  const { type, hint } = classify(path, rootName, keys);
  const purpose = textOf(field('purpose'));
  const signs = [keys.size, document.sections.size, title].filter(Boolean).length;
  const entry: Entry = {
    id: idFromPath(path),
    name: textOf(key('name', 'title', 'id')) || title || nameFromPath(source),
    artifact_type: type,
    taxonomy_bucket: BUCKETS[type],
    framework_hint: hint,
    source_path: path,
    description: textOf(field('description')) || purpose,
    purpose,
    activation_triggers: list(field('activation_triggers', 'when_to_use', 'triggers')),
    inputs: list(field('inputs', 'input')),
    outputs: list(field('outputs', 'output')),
    tool_scope: list(field('tool_scope', 'tools', 'allowed_tools')),
    side_effects: list(field('side_effects')),
    dependencies: list(field('dependencies', 'requirements')),
    related_files: list(key('related_files', 'related', 'references')),
    tags: list(key('tags', 'keywords')),
    owner: textOf(key('owner', 'maintainer')) || null,
    version: textOf(key('version')) || null,
    public_safety_flags: safetyFlags(source.text),
    discoverability_warnings: [],
    extraction: {
      source_format: format,
      frontmatter: format === 'markdown' && keys.size > 0,
      heading_sections: [...document.sections.keys()].sort(),
      confidence: (4 + 2 * signs) / 10,
      ...(field('examples', 'example') !== undefined && { examples_present: true }),
    },
  };
  entry.discoverability_warnings = warningsFor(entry);
  // A copy, because a slice of a string keeps all of that string, here the whole file, in memory.
  return JSON.parse(JSON.stringify(entry)) as Entry;
}
