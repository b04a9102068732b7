import { clip, headBytes, type PolicyDecision } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';
import { MAX_OUTPUT_BYTES, objectSchema, PATH_SCHEMA, type Builtin, type Scope } from '../builtin.ts';
import { whyNotText, whyNotUtf8 } from './text.ts';
import { filterOf, walk } from './walk.ts';
import { contentOf, locateExisting, workspaceOf } from './workspace.ts';

const MAX_READ_MIB = 64;
const MAX_LISTED = 500;

export const GLOB_SCHEMA = {
  type: 'string',
  minLength: 1,
  maxLength: 1024,
  default: '**',
  description: 'A folder, or a glob from the project root such as src/**/*.ts',
};

/** Allows a call that looks into folders, unless the agent may read nothing at all. */
export function allowedToRead({ declaration: { permissions } }: Scope): PolicyDecision {
  if (permissions.read.length === 0) throw new Denial('permissions.read allows nothing');
  return { outcome: 'allow', reason: `permissions.read "${clip(permissions.read.join('", "'), 400)}"` };
}

/** The verdict on a call that walks the project: it runs, and meets only what the agent may read. */
export function judgeWalk({ glob }: { glob: string }, scope: Scope): PolicyDecision {
  const verdict = allowedToRead(scope);
  filterOf(workspaceOf(scope), glob);
  return verdict;
}

/** The offset of each wanted line's start (or the end of the bytes, if there is none), and the number of lines. */
function scanLines(bytes: Buffer, wanted: readonly number[]): { offsets: number[]; total: number } {
  const offsets = wanted.map(() => bytes.length);
  let total = 0;
  for (let at = 0; at < bytes.length; at = bytes.indexOf(10, at) + 1 || bytes.length) {
    total++;
    if (wanted.includes(total)) offsets[wanted.indexOf(total)] = at;
  }
  return { offsets, total };
}

export const readFile: Builtin<{ path: string; start_line?: number; end_line?: number; skip_bytes?: number }> = {
  name: 'read_file',
  description: 'Read a text file, or some of its lines. If the text is cut, `more` says how to get the rest.',
  input: objectSchema(
    { path: PATH_SCHEMA },
    {
      start_line: { type: 'integer', minimum: 1 },
      end_line: { type: 'integer', minimum: 1, description: 'Inclusive' },
      skip_bytes: { type: 'integer', minimum: 0, description: 'To go on within a very long line' },
    },
  ),
  effect: 'read_only',
  risk: 'low',
  uses: ['read'],
  hasPaths: true,
  judge({ path }, scope) {
    const file = locateExisting(workspaceOf(scope), path, 'read');
    return { outcome: 'allow', reason: file.rule, paths: [file.path] };
  },
  execute({ path: spelled, start_line: first = 1, end_line: last = Infinity, skip_bytes: skipped = 0 }, scope) {
    const file = locateExisting(workspaceOf(scope), spelled, 'read');
    const bytes = contentOf(file, MAX_READ_MIB);
    const [notText, notUtf8] = [whyNotText(bytes), whyNotUtf8(bytes)];
    if (notText) throw new Error(`${file.path} is not a UTF-8 text file: ${notText}`);
    if (last < first) throw new Error('end_line comes before start_line');
    const { offsets, total } = scanLines(bytes, [first, last + 1]);
    if (first > Math.max(total, 1)) throw new Error(`${file.path} has only ${total} lines`);

    const [start = 0, end = 0] = offsets;
    const wanted = bytes.subarray(start + skipped, end);
    // In another encoding, one character stands for each byte outside ASCII, so that offsets stay right.
    const decoded = wanted.toString(notUtf8 ? 'latin1' : 'utf8', 0, MAX_OUTPUT_BYTES + 4);
    const head = headBytes(notUtf8 ? decoded.replace(/[\x80-\xff]/g, '\ufffd') : decoded, MAX_OUTPUT_BYTES);
    const sizeOf = (part: string): number => (notUtf8 ? part.length : Buffer.byteLength(part));
    const isWhole = wanted.length <= sizeOf(head) && wanted.length <= MAX_OUTPUT_BYTES;
    const text = isWhole ? head : head.slice(0, head.lastIndexOf('\n') + 1) || head;
    const reached = Math.min(total, first + text.replace(/\n$/, '').split('\n').length - 1);
    const rest = text.endsWith('\n')
      ? `start_line ${reached + 1}`
      : `start_line ${reached} and skip_bytes ${skipped + sizeOf(text)}`;
    return {
      path: file.path,
      start_line: first,
      end_line: reached,
      total_lines: total,
      ...(notUtf8 && {
        warning: `it is not UTF-8 (${notUtf8}), so each byte outside ASCII is shown as \ufffd; edit_file keeps those bytes`,
      }),
      text,
      ...(!isWhole && { more: `call again with ${rest}` }),
    };
  },
};

export const listFiles: Builtin<{ glob: string; offset?: number }> = {
  name: 'list_files',
  description: 'List the files that you may read, without those that git ignores.',
  input: objectSchema({}, { glob: GLOB_SCHEMA, offset: { type: 'integer', minimum: 0 } }),
  effect: 'read_only',
  risk: 'low',
  uses: ['read'],
  judge: judgeWalk,
  async execute({ glob, offset = 0 }, scope, { signal }) {
    const workspace = workspaceOf(scope);
    const files: string[] = [];
    let total = 0;
    let bytes = 0;
    for await (const path of walk(workspace, filterOf(workspace, glob), signal)) {
      if (total++ < offset || files.length >= MAX_LISTED) continue;
      bytes += Buffer.byteLength(path);
      if (bytes <= MAX_OUTPUT_BYTES) files.push(path);
    }
    const next = offset + files.length;
    return {
      files,
      total,
      ...(next < total && { more: `narrow the glob, or call again with offset ${next}` }),
      ...(total === 0 && /^\*[^/*]*$/.test(glob) && { hint: `* stays within one folder; try **/${glob}` }),
    };
  },
};
