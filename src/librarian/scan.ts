import { closeSync, constants, fstatSync, openSync, readdirSync, readFileSync } from 'node:fs';
import { AgentrtError, codeOf } from '../core/index.ts';
import { byCodeUnit } from './format.ts';

export const MAX_FILE_BYTES = 2 * 1024 * 1024;

const TOOL_FOLDERS = '.git .env .venv venv node_modules dist build __pycache__ .pytest_cache .mypy_cache .ruff_cache';
const ALWAYS_LEFT_OUT = new Set(TOOL_FOLDERS.split(' '));

/** Why one file has no entry. Its message goes into the diagnostics, so it never quotes the file. */
export class SourceError extends Error {}

export interface Selection {
  /** With any, only the files that match one are catalogued. */
  readonly include?: readonly string[] | undefined;
  /** Each may hold several patterns, separated by commas. */
  readonly exclude?: readonly string[] | undefined;
  /** Given a path relative to the source. What it refuses is neither opened nor named. */
  readonly mayRead?: ((path: string) => boolean) | undefined;
}

export interface Found {
  readonly path: string;
  /** `other` is a link, a pipe or a device; `closed` is a folder that cannot be listed. */
  readonly kind: 'file' | 'other' | 'closed';
}

function wildcard(pattern: string): RegExp {
  if (/\{[^}]*(,|$)/.test(pattern)) {
    throw new AgentrtError(
      'invalid_pattern',
      'a pattern cannot hold {a,b}; give each alternative as a pattern of its own',
    );
  }
  // `**/` is any folders or none: a star that ends where a name begins. NUL, which no path holds, marks that place.
  const pieces = pattern
    .replace(/(?<=^|\/)\*\*\//g, '*\0')
    .split(/\*+/)
    .map((piece) =>
      piece.replace(/\[(!?)([^\]]+)\]|[^\w/]/gu, (token, not?: string, set?: string) => {
        if (set !== undefined) return `[${not ? '^' : ''}${set.replace(/[\\^[]/g, '\\$&')}]`;
        if (token === '\0') return '(?<=^|/)';
        return token === '?' ? '.' : token.replace(/[\\^$.+()[\]{}|]/, '\\$&');
      }),
    );
  // A piece between two stars takes its first match for good (a lookahead never backtracks), so stars cannot multiply the work.
  const source = pieces.map((piece, at) => {
    if (at === 0) return piece;
    return at === pieces.length - 1 ? `.*${piece}` : `(?=(.*?${piece}))\\${at}`;
  });
  try {
    return new RegExp(`^${source.join('')}$`, 'su');
  } catch {
    throw new AgentrtError(
      'invalid_pattern',
      `the pattern "${pattern}" has a range that runs backwards; fix its [...]`,
    );
  }
}

/** A pattern with a slash is matched against the whole path, any other against the last part of it. */
function matcher(patterns: readonly string[]): (path: string, name: string) => boolean {
  const tests = patterns.map((typed) => {
    const pattern = typed.trim().replace(/\/$/, '');
    return { whole: pattern.includes('/'), expression: wildcard(pattern.replace(/^\.\//, '')) };
  });
  return (path, name) => tests.some(({ whole, expression }) => expression.test(whole ? path : name));
}

/** Lists what is under `root`, sorted by relative path, without following links. Both folders are real paths. */
export function scan(root: string, out: string, { include = [], exclude = [], mayRead }: Selection): Found[] {
  const isIncluded = matcher(include);
  const isExcluded = matcher(exclude.flatMap((patterns) => patterns.split(',')));
  const found: Found[] = [];
  const folders = [{ folder: '', included: include.length === 0 }];
  for (const { folder, included } of folders) {
    let children;
    try {
      children = readdirSync(`${root}/${folder}`, { withFileTypes: true });
    } catch (error) {
      if (folder === '') throw error;
      found.push({ path: folder, kind: 'closed' });
      continue;
    }
    for (const child of children) {
      const path = folder === '' ? child.name : `${folder}/${child.name}`;
      const isOutput = `${root}/${path}` === out || `/${path}`.endsWith('/examples/generated-catalog');
      if (isOutput || ALWAYS_LEFT_OUT.has(child.name) || isExcluded(path, child.name)) continue;
      const wanted = included || isIncluded(path, child.name);
      if (child.isDirectory()) folders.push({ folder: path, included: wanted });
      else if (wanted) found.push({ path, kind: child.isFile() ? 'file' : 'other' });
    }
  }
  return found.filter(({ path }) => mayRead?.(path) ?? true).sort((a, b) => byCodeUnit(a.path, b.path));
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** Reads a regular file as UTF-8. Throws `SourceError`. A link is not followed, and a pipe does not block. */
export function readText(file: string, maxBytes: number): { text: string; modifiedMs: number } {
  let descriptor;
  try {
    descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
    const stats = fstatSync(descriptor);
    if (!stats.isFile()) throw new SourceError('not a regular file');
    if (stats.size > maxBytes) throw new SourceError(`larger than the limit of ${maxBytes / 2 ** 20} MiB`);
    return { text: utf8.decode(readFileSync(descriptor)), modifiedMs: stats.mtimeMs };
  } catch (error) {
    if (error instanceof SourceError) throw error;
    const code = codeOf(error);
    if (code === 'ERR_ENCODING_INVALID_ENCODED_DATA') throw new SourceError('not UTF-8 text; save it as UTF-8');
    if (code === 'ELOOP') throw new SourceError('a link, and links are not followed');
    if (code === 'ENOENT' && file.includes('\ufffd')) throw new SourceError('its name is not UTF-8; rename it');
    throw new SourceError(code === 'ENOENT' ? 'missing' : `unreadable (${code})`);
  } finally {
    if (descriptor !== undefined) closeSync(descriptor);
  }
}
