// Splits a unified diff by file. Every line is kept, apart from the headers that it puts into words, and git's ids.

export interface DiffLine {
  /** A `note` is any line outside a hunk, or a hunk's own header. */
  readonly kind: 'added' | 'removed' | 'same' | 'note';
  /** Without its leading sign. */
  readonly text: string;
  readonly old_number?: number | undefined;
  readonly new_number?: number | undefined;
}

export interface FileDiff {
  /** Empty for lines that come before any file's name. */
  path: string;
  change: 'created' | 'deleted' | 'changed';
  /** What else happens to it, such as `binary` or `now executable`. */
  readonly remarks: string[];
  added: number;
  removed: number;
  readonly lines: DiffLine[];
}

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const KINDS = new Map<string | undefined, DiffLine['kind']>([
  ['+', 'added'],
  ['-', 'removed'],
  [' ', 'same'],
]);

function nameOf(oldLine: string, newLine: string): Pick<FileDiff, 'path' | 'change'> {
  // Git ends a name that has a space with a tab.
  const [from, to] = [oldLine.replace(/^--- (a\/)?|\t$/g, ''), newLine.replace(/^\+\+\+ (b\/)?|\t$/g, '')];
  if (oldLine === '--- /dev/null') return { path: to, change: 'created' };
  if (newLine === '+++ /dev/null') return { path: from, change: 'deleted' };
  return { path: from === to ? to : `${from} → ${to}`, change: 'changed' };
}

const MODES: Record<string, string> = {
  100644: 'a plain file',
  100755: 'executable',
  120000: 'a symbolic link',
  160000: 'a submodule',
};

/** Notes what one of the lines after `diff --git` says of its file. False for any other line. */
function takeGitHeader(file: FileDiff, line: string): boolean {
  const [, header, rest = ''] =
    /^(index|similarity index|old mode|new mode|new file mode|deleted file mode|rename from|rename to|Binary files) (.*)$/.exec(
      line,
    ) ?? [];
  const mode = MODES[rest] ?? `mode ${rest}`;
  if (header === 'new mode') file.remarks.push(`now ${mode}`);
  if (header === 'new file mode') file.change = 'created';
  if (header === 'new file mode' && rest !== '100644') file.remarks.push(mode);
  if (header === 'deleted file mode') file.change = 'deleted';
  if (header === 'rename from') file.path = rest;
  if (header === 'rename to') file.path += ` → ${rest}`;
  if (header === 'rename to') file.remarks.push('renamed');
  if (header === 'Binary files') file.remarks.push('binary, so its content is not shown');
  return header !== undefined;
}

/** The names are the same, unless a later line says that it is renamed. */
const gitNameOf = (line: string): string => {
  const both = line.slice('diff --git '.length);
  return both.slice(0, both.length >> 1).replace(/^("?)a\//, '$1');
};

/** A hunk's lines are counted, so that content which looks like a header cannot pass for another file. */
export function splitDiff(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  const begin = (): FileDiff => {
    const file: FileDiff = { path: '', change: 'changed', remarks: [], added: 0, removed: 0, lines: [] };
    files.push(file);
    return file;
  };
  const lines = diff === '' ? [] : diff.replace(/\n$/, '').split('\n');
  let [oldNumber, oldLeft, newNumber, newLeft] = [0, 0, 0, 0];
  let isInGitHeaders = false;
  for (let at = 0; at < lines.length; at++) {
    const [line = '', next = ''] = [lines[at], lines[at + 1]];
    let file = files.at(-1) ?? begin();
    const kind = oldLeft > 0 || newLeft > 0 ? KINDS.get(line[0]) : undefined;
    if (kind) {
      const [isOld, isNew] = [kind !== 'added', kind !== 'removed'];
      file.lines.push({
        kind,
        text: line.slice(1),
        old_number: isOld ? oldNumber++ : undefined,
        new_number: isNew ? newNumber++ : undefined,
      });
      [oldLeft, newLeft] = [oldLeft - Number(isOld), newLeft - Number(isNew)];
      if (kind === 'added' || kind === 'removed') file[kind]++;
    } else if (line.startsWith('diff --git ')) {
      if (file.path !== '' || file.lines.length > 0) file = begin();
      file.path = gitNameOf(line);
      isInGitHeaders = true;
    } else if (line.startsWith('--- ') && next.startsWith('+++ ')) {
      Object.assign(file.path === '' || isInGitHeaders ? file : begin(), nameOf(line, next));
      isInGitHeaders = false;
      at++;
    } else if (!(isInGitHeaders && takeGitHeader(file, line))) {
      const hunk = HUNK.exec(line);
      if (hunk) [, oldNumber = 0, oldLeft = 0, newNumber = 0, newLeft = 0] = hunk.map((part) => Number(part ?? 1));
      file.lines.push({ kind: 'note', text: line });
    }
  }
  return files;
}
