import { ANY, parseGlob, type CharacterSet, type PathPattern } from './glob-syntax.ts';

// Globs compile to one automaton over a path's characters. Matching walks it, and so does the search for a path that
// one set of globs allows and another does not, which is why the two cannot disagree. Matching never backtracks.

interface Node {
  readonly id: number;
  readonly edges: { readonly on: CharacterSet | '/'; readonly to: Node }[];
  /** Nodes reached without reading a character. */
  readonly skips: Node[];
  /** Whether it may go on reading a name that begins with `.env`. */
  readonly namesEnv: boolean;
  accepts?: string;
}

/** How the name being read begins, while that still matters. `^` is the start of the path. */
type Opening = '^' | '' | '.' | '..' | '.e' | '.en' | '.env' | 'other';

/** Where the automaton stands after some characters. */
export interface GlobState {
  readonly key: string;
  readonly nodes: readonly Node[];
  readonly opening: Opening;
  /** The first glob that matches what was read. */
  readonly matched: string | undefined;
  readonly next: Map<number, GlobState>;
}

export interface GlobSet {
  /** The first glob that matches `path`. A path with an empty, `.` or `..` name matches nothing. */
  match(path: string): string | undefined;
  /** False when no path below `folder` can match. */
  reaches(folder: string): boolean;
  readonly start: GlobState;
  step(state: GlobState, code: number): GlobState;
}

const SLASH = 0x2f;
const MAX_CACHED_STATES = 10_000;

function addPattern(start: Node, { absolute, names }: PathPattern, node: (namesEnv?: boolean) => Node): Node {
  let last = start;
  const read = (on: CharacterSet | '/', namesEnv?: boolean): void => {
    const to = node(namesEnv);
    last.edges.push({ on, to });
    last = to;
  };
  const skip = (namesEnv?: boolean): Node => {
    const to = node(namesEnv);
    last.skips.push(to);
    return (last = to);
  };
  if (absolute) read('/');
  for (const [at, name] of names.entries()) {
    const isLast = at === names.length - 1;
    if (name === '**') {
      const before = skip();
      read(ANY);
      last.edges.push({ on: ANY, to: last }, { on: '/', to: before });
      if (!isLast) last = before;
      continue;
    }
    for (const part of name.parts) {
      if (part === '*') skip(name.namesEnv).edges.push({ on: ANY, to: last });
      else read(part, name.namesEnv);
    }
    if (!isLast) read('/');
  }
  return last;
}

function admits(on: CharacterSet | '/', code: number): boolean {
  if (on === '/' || code === SLASH) return on === '/' && code === SLASH;
  return on.negated !== on.ranges.some(([first, last]) => first <= code && code <= last);
}

function openingAfter(opening: Opening, code: number): Opening {
  if (code === SLASH) return '';
  const text = (opening === '^' ? '' : opening) + String.fromCodePoint(code).toLowerCase();
  return text === '..' || '.env'.startsWith(text) ? (text as Opening) : 'other';
}

const isName = (opening: Opening): boolean => !['^', '', '.', '..'].includes(opening);

/** Compiles globs into one matcher. Throws `invalid_glob`. */
export function globSet(globs: readonly string[]): GlobSet {
  let count = 0;
  const node = (namesEnv = false): Node => ({ id: count++, edges: [], skips: [], namesEnv });
  const root = node();
  for (const glob of globs) for (const pattern of parseGlob(glob)) addPattern(root, pattern, node).accepts = glob;

  const states = new Map<string, GlobState>();
  const stateOf = (reached: Set<Node>, opening: Opening): GlobState => {
    for (const { skips } of reached) for (const to of skips) reached.add(to);
    const nodes = [...reached].filter(({ namesEnv }) => namesEnv || opening !== '.env').sort((a, b) => a.id - b.id);
    const key = `${opening} ${nodes.map(({ id }) => id).join()}`;
    const known = states.get(key);
    if (known) return known;
    if (states.size >= MAX_CACHED_STATES) {
      for (const { next } of states.values()) next.clear();
      states.clear();
    }
    const matched = isName(opening) ? nodes.find(({ accepts }) => accepts !== undefined)?.accepts : undefined;
    const state = { key, nodes, opening, matched, next: new Map<number, GlobState>() };
    states.set(key, state);
    return state;
  };

  const step = (state: GlobState, code: number): GlobState => {
    let next = state.next.get(code);
    if (next) return next;
    const reached = new Set<Node>();
    if (code === SLASH ? isName(state.opening) || state.opening === '^' : code !== 0) {
      for (const { edges } of state.nodes) for (const { on, to } of edges) if (admits(on, code)) reached.add(to);
    }
    next = stateOf(reached, openingAfter(state.opening, code));
    state.next.set(code, next);
    return next;
  };

  const start = stateOf(new Set([root]), '^');
  const after = (text: string): GlobState => {
    let state = start;
    for (const character of text.normalize()) state = step(state, character.codePointAt(0) ?? 0);
    return state;
  };
  return {
    match: (path) => after(path).matched,
    reaches: (folder) => after(`${folder}/`).nodes.length > 0,
    start,
    step,
  };
}
