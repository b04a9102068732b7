import { isUtf8 } from 'node:buffer';
import { sanitize, sha256 } from '../../core/index.ts';
import { isBinary } from './workspace.ts';

/** Past this many changed lines, finding the shortest diff would hold up the process. */
const MAX_EDIT_LENGTH = 1000;

function wholeLines(sign: string, text: string): { range: string; body: string } {
  const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const ending = text === '' || text.endsWith('\n') ? '' : '\n\\ No newline at end of file\n';
  return {
    range: `${sign}${lines.length && 1},${lines.length}`,
    body: lines.map((line) => sign + line).join('') + ending,
  };
}

/** The unified diff between two contents of a file, either of which may be absent. The same input gives the same text. */
export async function unifiedDiff(
  path: string,
  before: Buffer | undefined,
  after: string | undefined,
): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const oldName = before === undefined ? '/dev/null' : `a/${sanitize(path)}`;
  const newName = after === undefined ? '/dev/null' : `b/${sanitize(path)}`;
  const isText = !before || (isUtf8(before) && !isBinary(before));
  const old = !before
    ? ''
    : isText
      ? before.toString()
      : `[${before.length} bytes, not text, SHA-256 ${sha256(before)}]\n`;
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH, headerOptions: FILE_HEADERS_ONLY };
  const shortest = createTwoFilesPatch(oldName, newName, old, after ?? '', undefined, undefined, options);
  if (shortest !== undefined) return shortest;
  const [removed, added] = [wholeLines('-', old), wholeLines('+', after ?? '')];
  return `--- ${oldName}\n+++ ${newName}\n@@ ${removed.range} ${added.range} @@\n${removed.body}${added.body}`;
}
