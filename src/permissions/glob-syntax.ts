import { AgentrtError, clip } from '../core/index.ts';

/** One character of a name: any within the inclusive code point ranges or, when `negated`, any outside them. */
export interface CharacterSet {
  readonly ranges: readonly (readonly [number, number])[];
  readonly negated: boolean;
}

/**
 * The pattern for one segment of a path. It can match a name that begins with `.env` only if `namesEnv`, which means
 * that the glob spells that out.
 */
export interface NamePattern {
  readonly parts: readonly (CharacterSet | '*')[];
  readonly namesEnv: boolean;
}

/** A glob without braces. */
export interface PathPattern {
  readonly absolute: boolean;
  readonly names: readonly (NamePattern | '**')[];
}

export const ANY: CharacterSet = { ranges: [], negated: true };

const MAX_GLOB_LENGTH = 1024;
const MAX_ALTERNATIVES = 256;
const TOKEN = /\\.|\[[!^]?[^\]/]+\]|./gsu;

const MAX_MEMOIZED = 10_000;

class Malformed extends Error {}

/** Memoises `parse`, up to a bound. A team's globs, and the segments in them, are parsed many times. */
function memoized<Value>(parse: (text: string) => Value): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    if (known.size > MAX_MEMOIZED) known.clear();
    const value = known.get(text) ?? parse(text);
    known.set(text, value);
    return value;
  };
}

const codeOf = (character: string): number => character.codePointAt(0) ?? 0;

function expandBraces(glob: string): string[] {
  if (!/[{}]/.test(glob)) return [glob];
  // Runs of plain characters are one token.
  const tokens = glob.match(/\\.|\[[!^]?[^\]/]+\]|[^\\[{},]+|./gsu) ?? [];
  let at = 0;
  const sequence = (nested: boolean): string[] => {
    let found = [''];
    for (let token = tokens[at]; token !== undefined; token = tokens[at]) {
      if (nested && (token === ',' || token === '}')) break;
      if (token === '}') throw new Malformed('has a } without a {');
      at++;
      if (token !== '{') {
        found = found.map((start) => start + token);
        continue;
      }
      const choices = sequence(true);
      while (tokens[at++] === ',') choices.push(...sequence(true));
      if (tokens[at - 1] !== '}') throw new Malformed('has a { without a }');
      if (found.length * choices.length > MAX_ALTERNATIVES) {
        throw new Malformed(`has over ${MAX_ALTERNATIVES} alternatives; split it up`);
      }
      found = found.flatMap((start) => choices.map((choice) => start + choice));
    }
    return found;
  };
  return sequence(false);
}

const parsePart = memoized((token): CharacterSet | '*' => {
  if (token === '*') return '*';
  if (token === '?') return ANY;
  if (token === '[' || token === '\\') throw new Malformed(`has a stray ${token}; write \\${token} for the character`);
  if (!token.startsWith('[')) {
    const code = codeOf(token.startsWith('\\') ? token.slice(1) : token);
    return { ranges: [[code, code]], negated: false };
  }
  const negated = /^\[[!^]./.test(token);
  const ranges = [...token.slice(negated ? 2 : 1, -1).matchAll(/(.)(?:-(.))?/gsu)].map(
    ([, first = '', last = first]) => [codeOf(first), codeOf(last)] as const,
  );
  if (ranges.some(([first, last]) => first > last)) throw new Malformed(`has a range that runs backwards in ${token}`);
  return { ranges, negated };
});

const parseName = memoized((text): NamePattern | '**' => {
  const tokens = text.match(TOKEN) ?? [];
  if (text === '**') return '**';
  if (text === '') throw new Malformed('has an empty name between slashes');
  if (text === '.' || text === '..') throw new Malformed(`holds "${text}"; write it from the project root down`);
  if (tokens.some((token, at) => /^\\\w/.test(token) || (token === '\\*' && tokens[at + 1] === '*'))) {
    throw new Malformed('has a backslash between names; write /');
  }
  if (tokens.some((token, at) => token === '*' && tokens[at + 1] === '*')) {
    throw new Malformed('has ** inside a name; write it between slashes, as in docs/**/*.md');
  }
  return { parts: tokens.map(parsePart), namesEnv: /^\.env/i.test(text) };
});

function parsePath(glob: string): PathPattern {
  const absolute = glob.startsWith('/');
  return {
    absolute,
    names: glob
      .slice(absolute ? 1 : 0)
      .split('/')
      .map(parseName),
  };
}

/** The alternatives that a glob stands for. Throws `invalid_glob`. docs/permissions.md states the dialect. */
export const parseGlob = memoized((glob): readonly PathPattern[] => {
  try {
    if (glob.length > MAX_GLOB_LENGTH) throw new Malformed(`is over ${MAX_GLOB_LENGTH} characters long`);
    if (glob.startsWith('!')) throw new Malformed('is negated, which globs cannot be; list what is allowed instead');
    if (/[@+!*?]\(/.test(glob)) throw new Malformed('is an extended glob; write alternatives as {a,b}');
    return expandBraces(glob.normalize()).map(parsePath);
  } catch (error) {
    if (!(error instanceof Malformed)) throw error;
    throw new AgentrtError('invalid_glob', `the glob "${clip(glob, 80)}" ${error.message}`);
  }
});

/** Normalises a glob as people type it: `./docs/` becomes `docs/**`. Throws `invalid_glob`. */
export function normalizeGlob(typed: string): string {
  const glob = typed
    .normalize()
    .replace(/^\.$/, './')
    .replace(/\/$/, '/**')
    .replace(/^(\.\/)+/, '');
  parseGlob(glob);
  return glob;
}

/** `normalizeGlob` for a glob that must start at the project root. */
export function projectGlob(typed: string): string {
  const glob = normalizeGlob(typed);
  if (/^~\//.test(glob) || parseGlob(glob).some(({ absolute }) => absolute)) {
    throw new AgentrtError(
      'invalid_glob',
      `the glob "${clip(glob, 80)}" must start at the project root, as docs/** does`,
    );
  }
  return glob;
}

/** The glob that matches `path` and nothing else. */
export function escapeGlob(path: string): string {
  return path.replace(/[\\*?[\]{}!(]/g, '\\$&');
}

/** The folders and files that a glob names outright: `docs` of `docs/**`. Undefined for each alternative with other wildcards. */
export function literalsOf(glob: string): ({ path: string; isFolder: boolean } | undefined)[] {
  const characterOf = (part: CharacterSet | '*'): string | undefined => {
    const [range, ...more] = part === '*' || part.negated ? [] : part.ranges;
    return range && more.length === 0 && range[0] === range[1] ? String.fromCodePoint(range[0]) : undefined;
  };
  return parseGlob(glob).map(({ names }) => {
    const isFolder = names.at(-1) === '**';
    const spelled = names
      .slice(0, isFolder ? -1 : undefined)
      .map((name) => (name === '**' ? [undefined] : name.parts.map(characterOf)));
    if (spelled.flat().includes(undefined)) return undefined;
    return { path: spelled.map((name) => name.join('')).join('/'), isFolder };
  });
}
