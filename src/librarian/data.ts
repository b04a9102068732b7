// YAML, JSON and front matter, as plain values of bounded size. Every refusal is a `SourceError`.
import { createRequire } from 'node:module';
import type * as Yaml from 'yaml';
import { isObject, messageOf } from '../core/index.ts';
import { MAX_FILE_BYTES, SourceError } from './scan.ts';
import { readSimpleYaml, type YamlValue } from './simple-yaml.ts';

const MAX_DEPTH = 100;
// Far less than a file may hold, because the parser takes seconds for each megabyte.
const MAX_YAML_KIB = 256;
const MAX_ALIASES = 1000;
const TOO_DEEP = `nested deeper than ${MAX_DEPTH} levels`;

// Scalars stay text, so that `version: 1.10` is not 1.1, and no tag builds anything.
const YAML_OPTIONS: Yaml.DocumentOptions & Yaml.ParseOptions & Yaml.SchemaOptions = {
  schema: 'failsafe',
  customTags: ['null'],
  resolveKnownTags: false,
  merge: true,
  uniqueKeys: false,
  prettyErrors: false,
  logLevel: 'error',
};

/** The text breaks the grammar, as opposed to a limit. */
class GrammarError extends SourceError {}

function invalid(format: string, text: string, offset: number, firstLine: number): GrammarError {
  const lines = text.slice(0, offset).split('\n');
  const column = (lines.at(-1)?.length ?? 0) + 1;
  return new GrammarError(`invalid ${format} at line ${firstLine + lines.length - 1}, column ${column}`);
}

/**
 * Throws if `value` is too deep or too large once its aliases are expanded. It stops at the limit, without expanding
 * the rest.
 */
function bounded(value: unknown): unknown {
  let size = 0;
  const walk = (item: unknown, depth: number): void => {
    if (depth > MAX_DEPTH) throw new SourceError(TOO_DEEP);
    size += typeof item === 'string' ? item.length + 1 : 1;
    if (size > MAX_FILE_BYTES) throw new SourceError('its aliases expand past the size limit of a file');
    if (typeof item !== 'object' || item === null) return;
    if (isObject(item)) for (const key of Object.keys(item)) size += key.length;
    for (const child of Object.values(item)) walk(child, depth + 1);
  };
  walk(value, 0);
  return value;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const [, offset] = /in JSON at position (\d+)/.exec(messageOf(error)) ?? [];
    throw offset === undefined ? new GrammarError('invalid JSON') : invalid('JSON', text, Number(offset), 1);
  }
}

const require = createRequire(import.meta.url);
let yaml: typeof Yaml | undefined;

function parseYaml(text: string, firstLine = 1): unknown {
  if (Buffer.byteLength(text) > MAX_YAML_KIB * 1024)
    throw new SourceError(`its YAML is over the limit of ${MAX_YAML_KIB} KiB`);
  yaml ??= require('yaml') as typeof Yaml;
  try {
    const document = yaml.parseDocument(text, YAML_OPTIONS);
    const [error] = document.errors;
    if (error?.code === 'RESOURCE_EXHAUSTION') throw new SourceError(TOO_DEEP);
    if (error?.code === 'MULTIPLE_DOCS') throw new SourceError('holds several YAML documents; give each its own file');
    if (error) throw invalid('YAML', text, error.pos[0], firstLine);
    const anchors = new Set<string | undefined>();
    let aliases = 0;
    yaml.visit(document, {
      Value: (_, { anchor }) => void anchors.add(anchor),
      Alias(_, { source, range }) {
        if (++aliases > MAX_ALIASES) throw new SourceError(`has more than ${MAX_ALIASES} YAML aliases`);
        // A glob such as `*.ts` reads as an alias that has no anchor.
        if (!anchors.has(source)) throw invalid('YAML', text, range?.[0] ?? 0, firstLine);
      },
    });
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    if (error instanceof SourceError) throw error;
    throw new SourceError(
      error instanceof RangeError ? TOO_DEEP : 'its YAML aliases expand too far or cannot be merged',
    );
  }
}

/** The value that the full parser gives with `YAML_OPTIONS`, where scalars stay text. */
function plain({ scalar, typed, items, entries }: YamlValue): unknown {
  if (entries) return Object.fromEntries(entries.map(([key, value]) => [key, plain(value)]));
  return items?.map(plain) ?? (scalar === null ? null : (typed ?? scalar));
}

function parseSimpleYaml(text: string): unknown {
  const simple = readSimpleYaml(text);
  return simple && plain(simple);
}

export function parseData(format: 'json' | 'yaml', text: string): unknown {
  return bounded(format === 'json' ? parseJson(text) : parseYaml(text));
}

const KEY = /^(\w[\w .-]{0,100}):(?=\s|$)/;
const CLOSERS: Record<string, string> = { '[': ']', '{': '}', '"': '"', "'": "'" };

/** Reads each top-level key by itself. One that is not YAML takes the rest of its lines as text. */
function recover(text: string, cause: GrammarError): Record<string, unknown> {
  const blocks: string[][] = [];
  for (const line of text.split('\n')) {
    if (KEY.test(line)) blocks.push([line]);
    else if (!line.startsWith('#')) blocks.at(-1)?.push(line);
  }
  if (blocks.length === 0) throw cause;
  const pairs = blocks.flatMap((lines): [string, unknown][] => {
    const block = lines.join('\n');
    try {
      return Object.entries(parseSimpleYaml(block) ?? parseYaml(block) ?? {});
    } catch (error) {
      if (!(error instanceof GrammarError)) throw error;
    }
    const [head = '', key = ''] = KEY.exec(block) ?? [];
    const rest = block.slice(head.length).split('\n');
    // A value that starts on the key's line is folded into one text. One that starts below it keeps a line for each
    // item.
    const value = rest.map((line) => line.trim()).join(rest[0]?.trim() ? ' ' : '\n');
    const closer = CLOSERS[value.charAt(0)];
    // With a bracket or quote left open, there is no telling where the value was meant to end.
    if (closer !== undefined && !value.includes(closer, 1)) throw cause;
    return [[key, value.trimEnd()]];
  });
  return Object.fromEntries(pairs);
}

/** `text` is what stands between the two `---` lines. */
export function parseFrontMatter(text: string): { value: unknown; recovered: boolean } {
  try {
    return { value: parseSimpleYaml(text) ?? bounded(parseYaml(text, 2)), recovered: false };
  } catch (error) {
    if (!(error instanceof GrammarError)) throw error;
    return { value: bounded(recover(text, error)), recovered: true };
  }
}
