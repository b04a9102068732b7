import { codeOf } from '../core/index.ts';
import { globSet, type GlobSet, type GlobState } from './glob.ts';
import { escapeGlob } from './glob-syntax.ts';
import { commandLine, hostCovers, prefixCovers, prefixWords, splitHost } from './patterns.ts';

/** A pattern that allows more than the baseline did. Without a `witness`, that could not be ruled out. */
export interface Excess {
  readonly pattern: string;
  readonly witness?: string;
}

/** The patterns that allow something which `baseline` does not and, if it is given, `within` does. */
export type Comparison = (
  patterns: readonly string[],
  baseline: readonly string[],
  within?: readonly string[],
) => Excess[];

/** Steps of search for one glob. Containment is exponential at worst, but globs that people write take a hundred or so. */
const MAX_STEPS = 20_000;
const READABLE = [...'xyzabcdefghijklmnopqrstuvw0123456789XYZ_-'].map((character) => character.charCodeAt(0));
/** The characters that change how a name begins, which the automaton tracks beside its nodes. */
const OPENERS: Partial<Record<GlobState['opening'], string>> = {
  '^': '.',
  '': '.',
  '.': '.eE',
  '.e': 'nN',
  '.en': 'vV',
};

/** One character for each class of characters that the states treat alike. */
function alphabetOf(states: readonly GlobState[]): number[] {
  const singles = new Set([...`/${OPENERS[states[0]?.opening ?? 'other'] ?? ''}`].map((text) => text.charCodeAt(0)));
  const spans: (readonly [number, number])[] = [];
  for (const { nodes } of states) {
    for (const { edges } of nodes) {
      for (const { on } of edges) {
        if (on === '/') continue;
        for (const range of on.ranges) {
          if (range[0] === range[1]) singles.add(range[0]);
          else spans.push(range);
        }
      }
    }
  }
  // Split the characters at the ends of every range. Within one interval they all behave alike, apart from `singles`.
  const cuts = [...new Set([1, ...spans.flatMap(([first, last]) => [first, last + 1]), 0x110000])].sort(
    (a, b) => a - b,
  );
  const others = cuts.slice(1).flatMap((end, at) => {
    const first = cuts[at] ?? 1;
    let code = READABLE.find((nice) => first <= nice && nice < end && !singles.has(nice)) ?? first;
    while (singles.has(code)) code++;
    return code < end ? [code] : [];
  });
  return [...others, ...singles];
}

/** The shortest path that all of `wanted` match and `baseline` does not; null if there is none, undefined if unknown. */
function findPath(wanted: readonly GlobSet[], baseline: GlobSet): string | null | undefined {
  const queue = [{ path: '', inside: wanted.map((set) => ({ set, state: set.start })), outside: baseline.start }];
  const seen = new Set<string>();
  let steps = 0;
  for (const { path, inside, outside } of queue) {
    for (const code of alphabetOf([outside, ...inside.map(({ state }) => state)])) {
      if (++steps > MAX_STEPS) return undefined;
      const next = inside.map(({ set, state }) => ({ set, state: set.step(state, code) }));
      if (next.some(({ state }) => state.nodes.length === 0)) continue;
      const after = { path: path + String.fromCodePoint(code), inside: next, outside: baseline.step(outside, code) };
      if (after.outside.matched === undefined && next.every(({ state }) => state.matched !== undefined)) {
        // Paths are normalised to NFC before matching. If that changes this path, it is no proof, and the result is
        // unknown.
        return after.path.normalize() === after.path && after.path.isWellFormed() ? after.path : undefined;
      }
      const key = next.reduce((keys, { state }) => `${keys}|${state.key}`, after.outside.key);
      if (!seen.has(key)) queue.push(after);
      seen.add(key);
    }
  }
  return null;
}

/** Whether `set` matches all that wildcards can match below `folder`, where the empty text is the root. */
export function coversFolder(set: GlobSet, folder: string): boolean {
  if (folder === '') return findPath([globSet(['**'])], set) === null;
  const below = set.reaches(folder) && trySet([`${escapeGlob(folder)}/**`]);
  return below ? findPath([below], set) === null : false;
}

/** Undefined if a glob is in another dialect, as one in a foreign manifest can be. */
function trySet(globs: readonly string[]): GlobSet | undefined {
  try {
    return globSet(globs);
  } catch (error) {
    if (codeOf(error) === 'invalid_glob') return undefined;
    throw error;
  }
}

/** Many globs together can make a search too long, where one of them alone covers all that is `wanted`. */
const isCoveredByOne = (wanted: readonly GlobSet[], globs: readonly string[]): boolean =>
  globs.some((glob) => findPath(wanted, trySet([glob]) ?? globSet([])) === null);

export const compareGlobs: Comparison = (patterns, baseline, within) => {
  const listed = new Set(baseline);
  const added = patterns.filter((pattern) => !listed.has(pattern));
  if (added.length === 0) return [];
  const whole = trySet(baseline);
  const before = whole ?? globSet(baseline.filter((glob) => trySet([glob])));
  const bound = within && trySet(within);
  return added.flatMap((pattern) => {
    const now = trySet([pattern]);
    if (!now) return [{ pattern }];
    const wanted = bound ? [now, bound] : [now];
    const witness = findPath(wanted, before);
    if (witness === null || (witness === undefined && isCoveredByOne(wanted, baseline))) return [];
    if (witness === undefined || !whole) return [{ pattern }];
    // The shortest example is often an odd one, such as src/.ts. Prefer src/x.ts if that is an example too.
    const plainer = witness.replace(/(^|\/)\./g, '$1x.');
    const holds = wanted.every((set) => set.match(plainer)) && !before.match(plainer);
    return [{ pattern, witness: holds ? plainer : witness }];
  });
};

export const comparePrefixes: Comparison = (patterns, baseline, within = ['']) =>
  patterns.flatMap((pattern) => {
    const shortest = [pattern, ...within].map(prefixWords);
    const argv = shortest.find(
      (words) =>
        prefixCovers(pattern, words) &&
        within.some((prefix) => prefixCovers(prefix, words)) &&
        !baseline.some((prefix) => prefixCovers(prefix, words)),
    );
    if (!argv) return [];
    return [{ pattern, witness: argv.length > 0 ? commandLine(argv) : 'any-program' }];
  });

export const compareHosts: Comparison = (patterns, baseline) =>
  patterns.flatMap((pattern) => {
    if (baseline.some((known) => hostCovers(known, pattern))) return [];
    const [name, port] = splitHost(pattern);
    // No baseline pattern covers this whole pattern, so each matches at most one of these examples, and one is left
    // over.
    for (let turn = 0; turn <= baseline.length; turn++) {
      const host = name.replace(/^\*$/, '*.example').replace('*', `x${turn || ''}`);
      const witness = `${host}:${port ?? 443 + turn}`;
      if (!baseline.some((known) => hostCovers(known, witness))) {
        return [{ pattern, witness: port === undefined && turn === 0 ? host : witness }];
      }
    }
    return [{ pattern }];
  });

/** The resources and prompts of an MCP server can be named by their beginning, which holds nothing that may climb out of it. */
const holdsName = (held: string, name: string): boolean =>
  held === name || (/^mcp:.*\*$/.test(held) && name.startsWith(held.slice(0, -1)) && !/\.\s*\.|%/.test(name));

export const compareNames: Comparison = (patterns, baseline) =>
  baseline.includes('*')
    ? []
    : patterns
        .filter((name) => !baseline.some((held) => holdsName(held, name)))
        .map((name) => ({ pattern: name, witness: name }));
