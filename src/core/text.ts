// Controls, invisible formatting (bidi, zero-width, tags), separators, lone surrogates and blank-looking fillers.
const UNSAFE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;
const STACKED_MARKS = /(\p{M}{4})(\p{M}+)/gu;
const PLAIN = /^[\x20-\x7e]*$/;
const EMOJI = /\p{Emoji}$/u;
const SHORT_ESCAPES: Record<string, string> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

function escape(character: string, at: number, text: string): string {
  // One variation selector after an emoji only picks its look.
  if ('\ufe0e\ufe0f'.includes(character) && EMOJI.test(text.slice(Math.max(0, at - 2), at))) return character;
  const code = character.codePointAt(0) ?? 0;
  const hex = code.toString(16);
  if (code < 0x80) return SHORT_ESCAPES[character] ?? `\\x${hex.padStart(2, '0')}`;
  return code > 0xffff ? `\\u{${hex}}` : `\\u${hex.padStart(4, '0')}`;
}

/** One line that a terminal shows as it is: whatever could steer it or hide becomes a visible escape (G9). */
export function sanitize(text: string): string {
  if (PLAIN.test(text)) return text;
  return text
    .replace(UNSAFE, escape)
    .replace(STACKED_MARKS, (_, kept: string, rest: string) => `${kept}[+${[...rest].length} combining marks]`);
}

/** `sanitize` for text of many lines: line breaks and tabs stay. */
export function sanitizeLines(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, sanitize);
}

const asJsonEscapes = (character: string): string =>
  character.replace(/[^]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** The same JSON or TOML, safe to print: the controls and invisible characters that it holds raw are escaped (G9). */
export function withUnseenEscaped(text: string): string {
  return text.replace(/[\x7f-\uffff]+/g, (run) => run.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, asJsonEscapes));
}

/** At most `maxCharacters` code points, the last an ellipsis when something was cut. */
export function clip(text: string, maxCharacters: number): string {
  if (text.length <= maxCharacters) return text;
  const characters = [...text.slice(0, maxCharacters * 2 + 2)];
  return characters.length <= maxCharacters ? text : `${characters.slice(0, maxCharacters - 1).join('')}…`;
}

/** `clip`, after `text` is trimmed and each run of white space becomes one space. */
export function oneLine(text: string, maxCharacters: number): string {
  return clip(text.trim().replace(/\s+/g, ' '), maxCharacters);
}

/** A count with its noun, which takes an `s` in the plural. */
export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;

const isContinuation = (byte: number | undefined): boolean => byte !== undefined && (byte & 0xc0) === 0x80;

/** The longest start of `text` that fits in `maxBytes` of UTF-8. */
export function headBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text.slice(0, maxBytes + 1));
  let end = Math.min(maxBytes, bytes.length);
  while (isContinuation(bytes[end])) end--;
  return bytes.toString('utf8', 0, end);
}

function tailBytes(text: string, maxBytes: number): string {
  const bytes = Buffer.from(text.slice(-maxBytes - 1));
  let start = Math.max(0, bytes.length - maxBytes);
  while (isContinuation(bytes[start])) start++;
  return bytes.toString('utf8', start);
}

/** The first `maxBytes` of `text`, followed by a count of what was cut. */
export function cutEnd(text: string, maxBytes: number): string {
  const size = Buffer.byteLength(text);
  if (size <= maxBytes) return text;
  const head = headBytes(text, maxBytes);
  return `${head}…[${size - Buffer.byteLength(head)} bytes cut]`;
}

/** The head and tail of `text`, `maxBytes` together, around a count of what was left out. */
export function cutMiddle(text: string, maxBytes: number): string {
  const size = Buffer.byteLength(text);
  if (size <= maxBytes) return text;
  const head = headBytes(text, Math.ceil(maxBytes / 2));
  const tail = tailBytes(text, Math.floor(maxBytes / 2));
  return `${head}…[${size - Buffer.byteLength(head) - Buffer.byteLength(tail)} bytes omitted]…${tail}`;
}

/** `word` as one POSIX shell word, for commands that we print for people to paste. */
export function shellWord(word: string): string {
  return /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`;
}

function editDistance(a: string, b: string): number {
  let row = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 0; i < a.length; i++) {
    const next = [i + 1];
    for (let j = 0; j < b.length; j++) {
      next.push(Math.min((row[j] ?? 0) + (a[i] === b[j] ? 0 : 1), (row[j + 1] ?? 0) + 1, (next[j] ?? 0) + 1));
    }
    row = next;
  }
  return row[b.length] ?? 0;
}

/** The candidate that `word` is most likely a slip for, if any is close. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  const typed = word.slice(0, 100).toLowerCase();
  let best: string | undefined;
  let bestDistance = Math.max(2, Math.floor(typed.length / 3)) + 1;
  for (const candidate of candidates) {
    const known = candidate.toLowerCase();
    const distance = typed.length > 2 && known.startsWith(typed) ? 1 : editDistance(typed, known);
    if (distance < bestDistance && distance < known.length) [best, bestDistance] = [candidate, distance];
  }
  return best;
}

/**
 * The name in `known` that `word` can only be a slip for. It is stricter than `closest`, because a match is refused
 * where any other word would be ignored.
 */
export function misspeltFrom(word: string, known: readonly string[]): string | undefined {
  if (known.includes(word) || word.length > 100) return undefined;
  const plain = (name: string): string => name.toLowerCase().replace(/[_-]/g, '');
  const letters = (name: string): string => [...name].sort().join('');
  const typed = plain(word);
  const distanceTo = (name: string): number => editDistance(typed, plain(name));
  const isSlipFor = (name: string): boolean => {
    const [meant, distance] = [plain(name), distanceTo(name)];
    if (meant.length < 4) return distance === 0;
    return distance <= 1 || (distance === 2 && (meant.length >= 8 || letters(typed) === letters(meant)));
  };
  return known.filter(isSlipFor).sort((a, b) => distanceTo(a) - distanceTo(b))[0];
}

export function didYouMean(word: string, known: readonly string[]): string {
  const guess = closest(word, known);
  return guess ? `did you mean ${guess}?` : `use one of ${known.join(', ')}`;
}
