// Others' text as rows of a terminal. We wrap it ourselves, so that none of it lands in the margin, where ours is (G9).
import { clip, isList, isObject, parseJson, sanitize, type Json } from '../../core/index.ts';
import { QUOTE } from './style.ts';

const MAX_NAME_COLUMNS = 20;
const MAX_INLINE_CHARACTERS = 100;

export type Style = (text: string) => string;
export const plain: Style = (text) => text;

/** Never less than a terminal takes, so that a row cannot wrap or lose its end. */
const widthOf = (character: string): number => ((character.codePointAt(0) ?? 0) < 0x1100 ? 1 : 2);

/** One line, sanitised, in rows of at most `columns`. With `Infinity` it is one row, and keeps its tabs. */
export function rowsOf(line: string, columns: number): string[] {
  if (columns === Infinity) return [line.split('\t').map(sanitize).join('\t')];
  const rows: string[] = [];
  let [row, width] = ['', 0];
  for (const character of sanitize(line.replaceAll('\t', '  '))) {
    if (width + widthOf(character) > columns && row !== '') {
      // The word that does not fit moves to the next row whole, unless it is a long one.
      const spaceAt = row.lastIndexOf(' ');
      const wordAt = spaceAt > (row.length * 3) / 4 ? spaceAt + 1 : row.length;
      rows.push(row.slice(0, wordAt));
      row = row.slice(wordAt);
      width = [...row].reduce((sum, one) => sum + widthOf(one), 0);
    }
    row += character;
    width += widthOf(character);
  }
  return [...rows, row];
}

/** As much of a line as fits in one row, with an ellipsis if that is not all. */
export function oneRow(line: string, columns: number): string {
  const characters = [...sanitize(clip(line, columns + 1))];
  let width = characters.reduce((sum, one) => sum + widthOf(one), 0);
  if (width <= columns) return characters.join('');
  while (characters.length > 0 && width + widthOf('…') > columns) width -= widthOf(characters.pop() ?? '');
  return `${characters.join('')}…`;
}

/** `text` after a `label` of our own, with its further rows indented as far. */
export function hanging(label: string, text: string, columns: number, style = plain): string[] {
  const indent = ' '.repeat(label.length);
  return rowsOf(text, columns - label.length).map((row, index) => style((index === 0 ? label : indent) + row));
}

/** Text of any number of lines, each marked as a quotation. */
export function quotedRows(text: string, indent: string, columns: number): string[] {
  const lines = text.replace(/\n$/, '').split('\n');
  return lines.flatMap((line) => hanging(indent + QUOTE, line, columns));
}

const nameOf = (key: string): string => (/^[\w-]+$/.test(key) ? key : JSON.stringify(key));

/** The parts of a value under dotted names, as `approve -set` takes them. A small list or object stays whole. */
function* partsOf(name: string, value: Json): Generator<[name: string, value: Json]> {
  const json = isList(value) || isObject(value) ? JSON.stringify(value) : '';
  if (json.length <= MAX_INLINE_CHARACTERS && !json.includes('\\n')) yield [name, value];
  else
    for (const [key, member] of Object.entries(value as object))
      yield* partsOf(`${name}.${nameOf(key)}`, member as Json);
}

/** Text is shown bare, unless it could be taken for another value or has spaces that would not show. */
function wordsFor(value: Json): string {
  const isBare = typeof value === 'string' && /^\S(.*\S)?$/s.test(value) && parseJson(value) === undefined;
  return isBare ? value : JSON.stringify(value);
}

/** Named values in two indented columns, with nothing cut. */
export function valueRows(values: readonly (readonly [name: string, value: Json])[], columns: number): string[] {
  const parts = values.flatMap(([name, value]) => [...partsOf(nameOf(name), value)]);
  const fits = (name: string): boolean =>
    /^[\w.-]+$/.test(name) && name.length <= Math.min(MAX_NAME_COLUMNS, columns / 3);
  const width = parts.reduce((most, [name]) => (fits(name) ? Math.max(most, name.length) : most), 0);
  return parts.flatMap(([name, value]) => {
    const isLines = typeof value === 'string' && value.includes('\n');
    if (!isLines && fits(name)) return hanging(`  ${name.padEnd(width)}  `, wordsFor(value), columns);
    const rows = isLines ? quotedRows(value, '    ', columns) : hanging('    ', wordsFor(value), columns);
    return [...hanging('  ', name, columns), ...rows];
  });
}
