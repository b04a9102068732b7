import { createContext, Script } from 'node:vm';
import { clip, codeOf, messageOf } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import { MAX_OUTPUT_BYTES, objectSchema, type Builtin } from '../builtin.ts';
import { GLOB_SCHEMA, judgeWalk } from '../files/read.ts';
import { filterOf, walk } from '../files/walk.ts';
import { searchableText, workspaceOf } from '../files/workspace.ts';

const MAX_FILE_MIB = 8;
const MAX_MATCHES = 200;
const MAX_LINE_CHARACTERS = 300;
/** A pattern can take for ever on one line, and nothing else in the process runs meanwhile. */
const FILE_TIMEOUT_MS = 1000;
const TIMEOUT_MS = 20_000;

interface GrepArgs {
  readonly pattern: string;
  readonly glob: string;
  readonly ignore_case?: boolean;
  readonly context?: number;
  readonly offset?: number;
}

function compile({ pattern, ignore_case: ignoresCase }: GrepArgs): RegExp {
  if (/\[:\w+:\][^\]]*\]/.test(pattern)) {
    throw new Denial('classes such as [[:alpha:]] are not JavaScript; write [A-Za-z], \\d, \\s or \\w');
  }
  const source = pattern.replace(/^\(\?i\)/, '');
  // \p{…} needs the flag u, which refuses the needless escapes that other patterns are full of.
  const flags = (ignoresCase || source !== pattern ? 'i' : '') + (/\\[pPu]\{/.test(source) ? 'u' : '');
  try {
    return new RegExp(source, flags);
  } catch (error) {
    throw new Denial(`${clip(messageOf(error), 300)}; put a backslash before each of ()[]{}+*?.|^$ that is plain text`);
  }
}

/** A function that does `work`, or gives undefined if that takes over a file's time. */
function timeLimited(): <T>(work: () => T) => T | undefined {
  const [script, context] = [new Script('work()'), createContext()];
  return <T>(work: () => T) => {
    try {
      return script.runInContext(Object.assign(context, { work }), { timeout: FILE_TIMEOUT_MS }) as T;
    } catch (error) {
      if (codeOf(error) === 'ERR_SCRIPT_EXECUTION_TIMEOUT') return undefined;
      throw error;
    }
  };
}

/** The index of each line that matches, and where in it. */
function matchesIn(lines: readonly string[], pattern: RegExp): Map<number, number> {
  const matches = new Map<number, number>();
  for (const [index, line] of lines.entries()) {
    const column = line.search(pattern);
    if (column >= 0) matches.set(index, column);
  }
  return matches;
}

/** A line as grep prints it. Of a long one, the part around its match. */
function formatLine(path: string, index: number, line: string, column: number | undefined): string {
  const start = line.length > MAX_LINE_CHARACTERS ? Math.max(0, (column ?? 0) - MAX_LINE_CHARACTERS / 3) : 0;
  const text = (start > 0 ? '…' : '') + clip(line.slice(start), MAX_LINE_CHARACTERS);
  const mark = column === undefined ? '-' : ':';
  return `${path}${mark}${index + 1}${mark} ${text}\n`.toWellFormed();
}

export const grep: Builtin<GrepArgs> = {
  name: 'grep',
  description: 'Find the lines that match a JavaScript regular expression, as path:line: text.',
  input: objectSchema(
    { pattern: { type: 'string', minLength: 1, maxLength: 2000 } },
    {
      glob: GLOB_SCHEMA,
      ignore_case: { type: 'boolean' },
      context: { type: 'integer', minimum: 0, maximum: 10, description: 'Lines to show around each match' },
      offset: { type: 'integer', minimum: 0 },
    },
  ),
  effect: 'read_only',
  risk: 'low',
  uses: ['read'],
  judge(args, scope) {
    compile(args);
    return judgeWalk(args, scope);
  },
  async execute(args, scope, { signal }) {
    const { glob, context = 0, offset = 0 } = args;
    const [workspace, pattern, inTime] = [workspaceOf(scope), compile(args), timeLimited()];
    const deadline = performance.now() + TIMEOUT_MS;
    const counts = { matches: 0, files_searched: 0, files_skipped: 0 };
    let [text, shown, room] = ['', 0, MAX_OUTPUT_BYTES];
    let stopped: string | undefined;

    function show(path: string, lines: readonly string[], matches: ReadonlyMap<number, number>): void {
      let next = 0;
      for (const index of matches.keys()) {
        if (counts.matches++ < offset || shown >= MAX_MATCHES || room < 0) continue;
        const [first, end] = [Math.max(next, index - context), index + context + 1];
        const block = lines
          .slice(first, end)
          .map((line, at) => formatLine(path, first + at, line, matches.get(first + at)));
        room -= Buffer.byteLength(block.join(''));
        if (room < 0 && shown > 0) continue;
        text += block.join('');
        shown++;
        next = end;
      }
    }

    for await (const path of walk(workspace, filterOf(workspace, glob), signal)) {
      const content = searchableText(workspace, path, MAX_FILE_MIB);
      counts[content === undefined ? 'files_skipped' : 'files_searched']++;
      if (!content) continue;
      const lines = content.replace(/^\ufeff|\r?\n$/g, '').split(/\r?\n/);
      const matches = inTime(() => matchesIn(lines, pattern));
      if (matches) show(path, lines, matches);
      else
        stopped = `the pattern took over ${FILE_TIMEOUT_MS / 1000} s on ${path}; avoid repeats within repeats, as in (a+)+`;
      if (performance.now() > deadline)
        stopped ??= `it took over ${TIMEOUT_MS / 1000} s to get to ${path}; narrow the glob`;
      if (stopped) break;
    }
    const next = offset + shown;
    const isFlat = counts.files_searched === 0 && /^\*[^/*]*$/.test(glob);
    return {
      ...counts,
      ...(stopped && { stopped: `not all files were searched: ${stopped}` }),
      ...(next < counts.matches && { more: `narrow the pattern or the glob, or call again with offset ${next}` }),
      ...(isFlat && { hint: `* stays within one folder; try **/${glob}` }),
      text,
    };
  },
};
