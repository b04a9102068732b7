// Codex's patches. Reading is stricter than Codex's own, so that a patch which is read at all means the same to both.
import { clip } from '../../core/index.ts';
import { Denial } from '../../permissions/index.ts';

export interface FilePatch {
  readonly action: 'Add' | 'Update' | 'Delete';
  readonly path: string;
  moveTo?: string;
  readonly lines: string[];
}

const HEADER = /^\*\*\* (Add File|Update File|Delete File|Move to): (\S(?:.*\S)?)$/;
const END_OF_FILE = '*** End of File';
/** Codex takes some of these for headers though they are indented. */
const LIKE_HEADER = /^[\s\x85]*\*\*\*( (Add|Update|Delete) File| Move to| End | Begin | Environment)|^\*/;

export function parsePatch(text: string): FilePatch[] {
  const [first, ...lines] = text.trim().split(/\r?\n/);
  if (first !== '*** Begin Patch' || lines.pop() !== '*** End Patch') {
    throw new Denial('a patch goes from "*** Begin Patch" to "*** End Patch"');
  }
  const files: FilePatch[] = [];
  for (const line of lines) {
    const [, header, path = ''] = HEADER.exec(line) ?? [];
    const file = files.at(-1);
    if (header?.endsWith('File')) files.push({ action: header.slice(0, -5) as FilePatch['action'], path, lines: [] });
    else if (header && file?.action === 'Update' && file.lines.length === 0 && !file.moveTo) file.moveTo = path;
    else if (file?.action === 'Add' && line.startsWith('+')) file.lines.push(line);
    else if (
      file?.action === 'Update' &&
      (line === END_OF_FILE || (/^([-+ ]|@@|$)/.test(line) && !LIKE_HEADER.test(line)))
    )
      file.lines.push(line);
    else throw new Denial(`the patch has a line that cannot be read: ${clip(line, 100)}`);
  }
  if (files.length === 0) throw new Denial('the patch names no file');
  return files;
}

interface Hunk {
  /** A line somewhere before it. */
  readonly anchor: string;
  readonly old: string[];
  readonly added: string[];
  isAtEnd: boolean;
}

function hunksOf(lines: readonly string[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of lines) {
    const isStart = line.startsWith('@@');
    let hunk = hunks.at(-1);
    if (isStart || !hunk)
      hunks.push((hunk = { anchor: isStart ? line.slice(3) : '', old: [], added: [], isAtEnd: false }));
    if (line === END_OF_FILE) hunk.isAtEnd = true;
    if (isStart || line === END_OF_FILE) continue;
    if (line[0] !== '+') hunk.old.push(line.slice(1));
    if (line[0] !== '-') hunk.added.push(line.slice(1));
  }
  return hunks;
}

const LOOSER_AND_LOOSER = [(line: string) => line, (line: string) => line.trimEnd(), (line: string) => line.trim()];

/** Where `wanted` first occurs from `start` on, with white space at the ends of lines ignored if need be; or -1. */
function seek(lines: readonly string[], wanted: readonly string[], start: number): number {
  for (const form of LOOSER_AND_LOOSER) {
    for (let at = Math.max(0, start); at + wanted.length <= lines.length; at++) {
      if (wanted.every((line, offset) => form(line) === form(lines[at + offset] ?? ''))) return at;
    }
  }
  return -1;
}

/** A file's text after its patch. */
export function patchedText(before: string, { action, path, lines: patch }: FilePatch): string {
  if (action === 'Add') return patch.map((line) => `${line.slice(1)}\n`).join('');
  const lines = before === '' ? [] : before.replace(/\r?\n$/, '').split(/\r?\n/);
  const missing = (line = ''): never => {
    throw new Denial(
      `${path} does not have the patch's lines from "${clip(line, 100)}" on; read it and copy them exactly`,
    );
  };
  const [pieces, appended]: [string[][], string[][]] = [[], []];
  let [copied, searched] = [0, 0];
  for (const { anchor, old, added, isAtEnd } of hunksOf(patch)) {
    if (anchor !== '') searched = seek(lines, [anchor], searched) + 1 || missing(anchor);
    if (old.length === 0) {
      appended.push(added);
      continue;
    }
    const find = (): number => seek(lines, old, isAtEnd ? Math.max(searched, lines.length - old.length) : searched);
    // An empty last line may stand for the end of the one before it.
    if (find() < 0 && old.length > 1 && old.at(-1) === '') {
      old.pop();
      if (added.at(-1) === '') added.pop();
    }
    const at = find();
    if (at < 0) missing(old[0]);
    pieces.push(lines.slice(copied, at), added);
    copied = searched = at + old.length;
  }
  return [...pieces, lines.slice(copied), ...appended]
    .flat()
    .map((line) => `${line}\n`)
    .join('');
}
