import { closeSync, constants, fstatSync, openSync, readdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { AgentrtError, codeOf } from '../core/index.ts';
import { isWithin, namesIn } from '../disk/index.ts';
import { byCodeUnit } from './format.ts';

export const MAX_FILE_BYTES = 2 * 1024 * 1024;

const SKILL = /^skill\.md$/i;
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
  /** `link` is one that is not followed, `other` a pipe or a device, and `closed` a folder that cannot be listed. */
  readonly kind: 'file' | 'link' | 'other' | 'closed';
  /** Where it really is. */
  readonly location: string;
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

/**
 * Where a link leads, if it stands for a skill or a folder of skills. No other link is followed, so that a collection
 * from elsewhere cannot put the user's other files into its catalog.
 */
function linkedSkill(link: string, name: string): { location: string; isFolder: boolean } | undefined {
  try {
    const location = realpathSync.native(link);
    const stats = statSync(location);
    if (stats.isFile()) return SKILL.test(name) && /\.md$/i.test(location) ? { location, isFolder: false } : undefined;
    const isSkill = (folder: string): boolean => namesIn(folder).some((file) => SKILL.test(file));
    const holdsSkills = (): boolean => namesIn(location).some((child) => isSkill(`${location}/${child}`));
    return isSkill(location) || (/^skills$/i.test(name) && holdsSkills()) ? { location, isFolder: true } : undefined;
  } catch {
    return undefined; // It loops, leads nowhere, or leads where we may not look.
  }
}

/** Lists what is under `root`, sorted by relative path. Both folders are real paths. */
export function scan(root: string, out: string, { include = [], exclude = [], mayRead }: Selection): Found[] {
  const isIncluded = matcher(include);
  const isExcluded = matcher(exclude.flatMap((patterns) => patterns.split(',')));
  const found: Found[] = [];
  const folders = [{ path: '', location: root, included: include.length === 0 }];
  // No folder is listed twice, so links cannot make a loop.
  const tops = [root];
  const isNew = (location: string): boolean => !tops.some((top) => isWithin(top, location) || isWithin(location, top));
  for (const folder of folders) {
    let children;
    try {
      children = readdirSync(folder.location, { withFileTypes: true }).sort((a, b) => byCodeUnit(a.name, b.name));
    } catch (error) {
      if (folder.path === '') throw error;
      found.push({ ...folder, kind: 'closed' });
      continue;
    }
    for (const child of children) {
      const path = folder.path === '' ? child.name : `${folder.path}/${child.name}`;
      const location = `${folder.location}/${child.name}`;
      const isOutput = location === out || `/${path}`.endsWith('/examples/generated-catalog');
      if (isOutput || ALWAYS_LEFT_OUT.has(child.name) || isExcluded(path, child.name)) continue;
      const included = folder.included || isIncluded(path, child.name);
      const linked = child.isSymbolicLink() ? linkedSkill(location, child.name) : undefined;
      if (child.isDirectory()) folders.push({ path, location, included });
      else if (linked?.isFolder && isNew(linked.location)) {
        tops.push(linked.location);
        folders.push({ path, location: linked.location, included });
      } else if (!included) continue;
      else if (linked && !linked.isFolder) found.push({ path, location: linked.location, kind: 'file' });
      else found.push({ path, location, kind: child.isFile() ? 'file' : child.isSymbolicLink() ? 'link' : 'other' });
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
