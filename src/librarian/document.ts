import { posix } from 'node:path';
import { isObject } from '../core/index.ts';
import { parseData, parseFrontMatter } from './data.ts';
import type { SourceFormat } from './format.ts';

/** A source file, whatever its format. */
export interface Document {
  /** Top-level keys, by `fieldName`. */
  readonly keys: ReadonlyMap<string, unknown>;
  /** The first `#` heading. */
  readonly title: string;
  /** The text under each `##` to `######` heading, by the heading in lower case. */
  readonly sections: ReadonlyMap<string, string>;
  /** Warnings about the file's form. */
  readonly flaws: readonly string[];
}

const FORMATS: Record<string, SourceFormat> = {
  '.md': 'markdown',
  '.mdc': 'markdown',
  '.yaml': 'yaml',
  '.yml': 'yaml',
  '.json': 'json',
};

export const EMPTY_DOCUMENT: Document = { keys: new Map(), title: '', sections: new Map(), flaws: [] };

export function formatOf(path: string): SourceFormat | undefined {
  return FORMATS[posix.extname(path).toLowerCase()];
}

/** Makes `Side-Effects`, `side effects` and `side_effects` one name. */
export function fieldName(key: string): string {
  return key.trim().toLowerCase().replace(/[-\s]/g, '_');
}

function keysOf(value: unknown, flaw: string): Pick<Document, 'keys' | 'flaws'> {
  if (!isObject(value)) return { keys: new Map(), flaws: value === null ? [] : [flaw] };
  return { keys: new Map(Object.entries(value).map(([key, child]) => [fieldName(key), child])), flaws: [] };
}

const HEADING_OR_FENCE = /\n(?: {0,3}(#{1,6})[ \t\u00a0]|([ \t]*)(`{3,}|~{3,}))([^\n]*)/g;

/** `body` starts with a line break. */
function outline(body: string): Pick<Document, 'title' | 'sections'> {
  const headings: { name: string; start: number; end: number }[] = [];
  let title = '';
  let fence: { mark: string; indent: number } | undefined;
  for (const { 0: line, 1: hashes, 2: indent = '', 3: mark, 4: rest = '', index } of body.matchAll(HEADING_OR_FENCE)) {
    if (fence) {
      if (mark?.startsWith(fence.mark) && indent.length < fence.indent + 4 && !rest.trim()) fence = undefined;
    } else if (mark) {
      if (mark.startsWith('~') || !rest.includes('`')) fence = { mark, indent: indent.length };
    } else {
      const name = rest.replaceAll('\u00a0', ' ').trim().replace(/ #+$/, '').trimEnd();
      if (hashes === '#') title ||= name;
      else if (name) headings.push({ name: name.toLowerCase(), start: index, end: index + line.length });
    }
  }
  const sections = new Map<string, string>();
  headings.forEach(({ name, end }, at) => sections.set(name, body.slice(end, headings[at + 1]?.start)));
  return { title, sections };
}

function parseMarkdown(text: string): Document {
  const [opening] = /^\s*---[ \t]*(?=\n)/.exec(text) ?? [];
  if (opening === undefined) return { ...EMPTY_DOCUMENT, ...outline(`\n${text}`) };
  const rest = text.slice(opening.length);
  const closing = /\n(?:---|\.\.\.)[ \t]*(?=\n|$)/.exec(rest);
  if (!closing) return { keys: new Map(), ...outline(rest), flaws: ['unterminated_frontmatter'] };
  const { value, recovered } = parseFrontMatter(rest.slice(1, closing.index + 1));
  const { keys, flaws } = keysOf(value, 'non_mapping_frontmatter');
  const body = rest.slice(closing.index + closing[0].length);
  return { keys, ...outline(body), flaws: recovered ? ['recovered_frontmatter'] : flaws };
}

/** Throws `SourceError` for text that gives no document. */
export function parseDocument(format: SourceFormat, saved: string): Document {
  const text = saved.includes('\r') ? saved.replace(/\r\n?/g, '\n') : saved;
  if (format === 'markdown') return parseMarkdown(text);
  return { ...EMPTY_DOCUMENT, ...keysOf(parseData(format, text), 'non_mapping_document') };
}
