/** A stretch of a file that reads as one piece: a paragraph or two, a few rows of a table, a function. */
export interface Passage {
  /** Offsets into the text. */
  readonly start: number;
  readonly end: number;
  readonly startLine: number;
  readonly endLine: number;
  /** The offsets of the Markdown heading that it stands under. */
  readonly heading: readonly [start: number, end: number];
}

/** A blank line ends a passage once it is this long, and any line once it is `FULL_LENGTH`. */
const ENOUGH_LENGTH = 300;
const FULL_LENGTH = 900;
const MAX_LINE_LENGTH = 1500;

/** Cuts a text into passages. Only a line too long to show is cut within. */
export function passagesOf(text: string, isMarkdown: boolean): Passage[] {
  const passages: Passage[] = [];
  let open: { -readonly [Key in keyof Passage]: Passage[Key] } | undefined;
  let heading: Passage['heading'] = [0, 0];
  let inFence = false;
  for (let start = 0, line = 1, lineEnd = -1; start < text.length;) {
    if (lineEnd < start) lineEnd = (text.indexOf('\n', start) + 1 || text.length + 1) - 1;
    const end = Math.min(lineEnd, start + MAX_LINE_LENGTH);
    const content = text.slice(start, end);
    if (isMarkdown && /^\s*(```|~~~)/.test(content)) inFence = !inFence;
    const isHeading = isMarkdown && !inFence && /^#{1,6} /.test(content);
    if (isHeading) heading = [start, end];
    const isBlank = content.trim() === '';
    if (open && (isHeading || open.end - open.start >= (isBlank ? ENOUGH_LENGTH : FULL_LENGTH))) open = undefined;
    if (!isBlank) {
      if (!open) passages.push((open = { start, end, startLine: line, endLine: line, heading }));
      open.end = end;
      open.endLine = line;
    }
    if (end === lineEnd) line++;
    start = end === lineEnd ? end + 1 : end;
  }
  return passages;
}
