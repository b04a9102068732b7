// Loading and warming the YAML parser costs as much as cataloguing a hundred files, and nearly all front matter takes
// one of five simple forms. This reads those. At the least doubt it gives undefined, and the parser decides.

type Value = string | string[] | Record<string, string>;

const PAIR = /^([A-Za-z][\w-]{0,100}):(?: +(.*))?$/;
const SCALAR = /^(?:"([^"\\]*)"|([\w<].*))$/;
const NOT_PLAIN = /: | #|[: ]$|^null$/i;

function all<T>(items: (T | undefined)[]): T[] | undefined {
  return items.includes(undefined) ? undefined : (items as T[]);
}

function scalar(text: string): string | undefined {
  const [, quoted, plain] = SCALAR.exec(text) ?? [];
  return quoted ?? (plain === undefined || NOT_PLAIN.test(plain) ? undefined : plain);
}

function pair<T>(line: string, read: (text: string) => T | undefined): [string, T] | undefined {
  const [, key, text = ''] = PAIR.exec(line) ?? [];
  const value = key === undefined || NOT_PLAIN.test(key) ? undefined : read(text);
  return key === undefined || value === undefined ? undefined : [key, value];
}

function bracketed(text: string): string[] | undefined {
  const [, inside] = /^\[ ?([^[\]{}#:]*?)(?:, )?\]$/.exec(text) ?? [];
  if (text === '[]') return [];
  return inside === undefined ? undefined : all(inside.split(/, ?/).map(scalar));
}

/** `beside` follows the key on its own line; `under` is the lines below it, which are indented by two spaces. */
function valueOf(beside: string, under: string[]): Value | undefined {
  if (under.length === 0) return scalar(beside) ?? bracketed(beside);
  if (beside === '' && under[0]?.startsWith('[')) return bracketed(under.join('\n').replace(/\n */g, ' '));
  if (under.some((line) => line === '' || line.startsWith(' '))) return undefined;
  if (beside === '>' || beside === '>-') return `${under.join(' ')}${beside === '>' ? '\n' : ''}`;
  if (beside !== '') return undefined;
  if (under.every((line) => line.startsWith('- '))) return all(under.map((line) => scalar(line.slice(2))));
  const pairs = all(under.map((line) => pair(line, scalar)));
  return pairs && Object.fromEntries(pairs);
}

/** A mapping whose values are a line of text, a folded text, a list in brackets or of dashes, or a flat mapping. */
export function parseSimpleYaml(text: string): Record<string, Value> | undefined {
  if (/[\t\r]| \n/.test(text)) return undefined;
  const blocks = text.split(/\n(?! {2})/).filter((block) => block !== '');
  const pairs = all(
    blocks.map((block) => {
      const [head = '', ...under] = block.split('\n  ');
      return pair(head, (beside) => valueOf(beside, under));
    }),
  );
  return pairs && Object.fromEntries(pairs);
}
