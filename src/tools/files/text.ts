// Changing a file's text while keeping how it is saved. Files are handled as byte strings, one character to a byte, so
// that what a change does not touch stays as it was in any encoding.
import { isUtf8 } from 'node:buffer';
import { Denial } from '../../permissions/index.ts';

const BOM = '\xef\xbb\xbf';
const NOT_ASCII = /[\x80-\xff]/;

const bytesOf = (text: string): string => Buffer.from(text).toString('latin1');
export const linesOf = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
const withLf = (text: string): string => text.replaceAll('\r\n', '\n');

/** Git's test: a NUL near the start. */
export const isBinary = (bytes: Buffer): boolean => bytes.subarray(0, 8000).includes(0);

const hasWideMark = (bytes: Buffer): boolean => /^(fffe|feff|0000feff)/.test(bytes.toString('hex', 0, 4));

/** Why no tool can take these bytes for text, if that is so. */
export function whyNotText(bytes: Buffer): string | undefined {
  if (hasWideMark(bytes)) return 'its byte order mark says UTF-16 or UTF-32';
  return isBinary(bytes) ? 'it holds NUL bytes, as binary files and UTF-16 do' : undefined;
}

/** Where these bytes are first not UTF-8, if anywhere. */
export function whyNotUtf8(bytes: Buffer): string | undefined {
  if (isUtf8(bytes)) return undefined;
  let line = 1;
  for (let at = 0, end; (end = bytes.indexOf(10, at) + 1) > 0 && isUtf8(bytes.subarray(at, end)); at = end) line++;
  return `line ${line} has bytes of another encoding`;
}

/** Gives each line that ends in a bare LF the end that it had in `before`, or else the most common one there. */
function withEndsOf(before: string, after: string): string {
  if (before.includes('\r') && !before.includes('\n')) return after.replace(/(?<!\r)\n/g, '\r');
  if (!before.includes('\r\n')) return after;
  const ended = linesOf(before).filter((line) => line.endsWith('\n'));
  const usual = ended.filter((line) => line.endsWith('\r\n')).length * 2 >= ended.length ? '\r\n' : '\n';
  const earlier = new Map<string, string[]>();
  for (const line of ended.reverse()) {
    const same = earlier.get(withLf(line));
    if (same) same.push(line);
    else earlier.set(withLf(line), [line]);
  }
  const isBare = (line: string): boolean => line.endsWith('\n') && !line.endsWith('\r\n');
  return linesOf(after)
    .map((line) => (isBare(line) ? (earlier.get(line)?.pop() ?? line.slice(0, -1) + usual) : line))
    .join('');
}

/** `content` in place of `before`, with its byte order mark and line ends. Models send neither, whatever the file has. */
export function replacedText(path: string, before: Buffer | undefined, content: string): Buffer {
  if (!before || (isBinary(before) && !hasWideMark(before))) return Buffer.from(content);
  const cause = whyNotText(before) ?? whyNotUtf8(before);
  if (cause) {
    const wayOut = whyNotText(before) ? '' : 'use edit_file, which keeps the other bytes, or ';
    throw new Denial(
      `${path} is not UTF-8 (${cause}), and writing it would change its encoding; ${wayOut}delete it first`,
    );
  }
  const [old, wanted] = [before.toString('latin1'), bytesOf(content)];
  const mark = old.startsWith(BOM) && !wanted.startsWith(BOM) ? BOM : '';
  return Buffer.from(withEndsOf(old, mark + wanted), 'latin1');
}

/** The place in `text` of what is at `offset` in `withLf(text)`. */
function placeOf(text: string, offset: number): number {
  let place = offset;
  for (let at = text.indexOf('\r\n'); at >= 0 && at < place; at = text.indexOf('\r\n', at + 2)) place++;
  return place;
}

export interface Replacement {
  readonly old: string;
  readonly new: string;
  /** Every occurrence, as a coding CLI can ask. */
  readonly all?: boolean;
}

/** `before` with the one occurrence of `edit.old` replaced. LF and CRLF match each other. */
export function editedText(before: Buffer, edit: Replacement, label: string): Buffer {
  const refuse = (problem: string): never => {
    throw new Denial(`${label}: ${problem}`);
  };
  const notText = whyNotText(before);
  if (notText) refuse(`it is not a UTF-8 text file: ${notText}`);
  const [text, old, replacement] = [before.toString('latin1'), withLf(bytesOf(edit.old)), bytesOf(edit.new)];
  const notUtf8 = NOT_ASCII.test(old + replacement) && whyNotUtf8(before);
  if (notUtf8) refuse(`the file is not UTF-8 (${notUtf8}), so \`old\` and \`new\` can hold only ASCII`);

  const plain = withLf(text);
  const at = plain.indexOf(old);
  if (at < 0) refuse('`old` is not in the file; read it and copy the text exactly');
  if (edit.all) return Buffer.from(withEndsOf(text, plain.split(old).join(replacement)), 'latin1');
  if (plain.includes(old, at + 1)) refuse('`old` occurs more than once; add the lines around it');
  const [start, end] = [placeOf(text, at), placeOf(text, at + old.length)];
  const replacedLines = text.slice(start, text.indexOf('\n', end - 1) + 1);
  const mark = old.startsWith(BOM) && at === 0 && !replacement.startsWith(BOM) ? BOM : '';
  const middle = withEndsOf(replacedLines || text, mark + replacement);
  return Buffer.from(text.slice(0, start) + middle + text.slice(end), 'latin1');
}
