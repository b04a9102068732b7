// Splits a unified diff by file. Every line is kept, apart from the two that name each file.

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
  const [from, to] = [oldLine.replace(/^--- (a\/)?/, ''), newLine.replace(/^\+\+\+ (b\/)?/, '')];
  if (oldLine === '--- /dev/null') return { path: to, change: 'created' };
  if (newLine === '+++ /dev/null') return { path: from, change: 'deleted' };
  return { path: from === to ? to : `${from} → ${to}`, change: 'changed' };
}

/** A hunk's lines are counted, so that content which looks like a header cannot pass for another file. */
export function splitDiff(diff: string): FileDiff[] {
  const files: FileDiff[] = [];
  const begin = (): FileDiff => {
    const file: FileDiff = { path: '', change: 'changed', added: 0, removed: 0, lines: [] };
    files.push(file);
    return file;
  };
  const lines = diff === '' ? [] : diff.replace(/\n$/, '').split('\n');
  let [oldNumber, oldLeft, newNumber, newLeft] = [0, 0, 0, 0];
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
    } else if (line.startsWith('--- ') && next.startsWith('+++ ')) {
      Object.assign(file.path === '' ? file : begin(), nameOf(line, next));
      at++;
    } else {
      if (line.startsWith('diff --git ') && (file.path !== '' || file.lines.length > 0)) file = begin();
      const hunk = HUNK.exec(line);
      if (hunk) [, oldNumber = 0, oldLeft = 0, newNumber = 0, newLeft = 0] = hunk.map((part) => Number(part ?? 1));
      file.lines.push({ kind: 'note', text: line });
    }
  }
  return files;
}
