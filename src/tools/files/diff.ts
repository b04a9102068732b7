import { isUtf8 } from 'node:buffer';
import { sanitize, sha256 } from '../../core/index.ts';
import type { Touched } from './plan.ts';
import { isBinary, linesOf } from './text.ts';

/** Past this many changed lines, finding the shortest diff would hold up the process. */
const MAX_EDIT_LENGTH = 1000;

function wholeLines(sign: string, text: string): { range: string; body: string } {
  const lines = linesOf(text);
  const ending = text === '' || text.endsWith('\n') ? '' : '\n\\ No newline at end of file\n';
  return {
    range: `${sign}${lines.length && 1},${lines.length}`,
    body: lines.map((line) => sign + line).join('') + ending,
  };
}

/** A content for a person to read. In text of another encoding, each byte outside ASCII is an escape. */
function shownText(bytes: Buffer = Buffer.alloc(0)): string {
  if (isBinary(bytes)) return `[${bytes.length} bytes, not text, SHA-256 ${sha256(bytes)}]\n`;
  if (isUtf8(bytes)) return bytes.toString();
  return bytes.toString('latin1').replace(/[\x80-\xff]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16)}`);
}

async function unifiedDiff({ file: { path }, before, after }: Touched): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import('diff');
  const oldName = before === undefined ? '/dev/null' : `a/${sanitize(path)}`;
  const newName = after === undefined ? '/dev/null' : `b/${sanitize(path)}`;
  // New content that a model wrote is always shown, even if it holds a NUL.
  const [old, next] = [shownText(before), after && isUtf8(after) ? after.toString() : shownText(after)];
  const options = { context: 3, maxEditLength: MAX_EDIT_LENGTH, headerOptions: FILE_HEADERS_ONLY };
  const shortest = createTwoFilesPatch(oldName, newName, old, next, undefined, undefined, options);
  if (shortest !== undefined) return shortest;
  const [removed, added] = [wholeLines('-', old), wholeLines('+', next)];
  return `--- ${oldName}\n+++ ${newName}\n@@ ${removed.range} ${added.range} @@\n${removed.body}${added.body}`;
}

/** The unified diff of a change. The same input gives the same text. */
export const diffOf = async (touched: readonly Touched[]): Promise<string> =>
  (await Promise.all(touched.map(unifiedDiff))).join('');
