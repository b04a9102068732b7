// A fast reader for the few simple forms of YAML that nearly all front matter uses. It cuts the time to catalogue 500
// files by about two fifths. For anything else it gives undefined, and the `yaml` package decides. It is for the
// catalog only, and must never read a declaration or any other security policy.

/** A scalar, a list or a map. The value of a key has the key's line. */
export interface YamlValue {
  readonly line: number;
  /** Text, a number, a boolean or null; undefined for a list or a map. */
  readonly scalar?: unknown;
  /** A number or boolean as it was typed: `1.10`, and not `1.1`. */
  readonly typed?: string | undefined;
  readonly items?: readonly YamlValue[] | undefined;
  readonly entries?: readonly (readonly [key: string, value: YamlValue])[] | undefined;
}

const UNSUPPORTED = new Error('not simple YAML');
const MAX_DEPTH = 20;

const KEY = /(?!(?:null|true|false):)([a-z][\w-]{0,100}):(?: +|(?=\n))/iy;
const QUOTED = /"([^"\\\n]*)"|'([^'\n]*)'/y;
const PLAIN = /(?:[\w<]|\.(?!\d|inf|nan))(?:[^\n :]|:(?![ \n])| +(?![ #\n]))*/iy;
const PLAIN_IN_BRACKETS = /(?:[\w<]|\.(?!\d|inf|nan))(?:[^\n :,[\]{}]| +(?![ #\n,\]}]))*/iy;
const NUMBER = /^(?:0o[0-7]+|0x[\da-fA-F]+|\d+(?:\.\d*)?(?:[eE][-+]?\d+)?)$/;
const WORD = /^(?:null|Null|NULL|true|True|TRUE|false|False|FALSE)$/;
const LINE_END = / *(?:(?<= )#[^\n]*)?\n/y;
const BLANK_LINES = /(?: *(?:#[^\n]*)?\n)*( *)/y;
const GAP = / *(?:\n( *))?/y;
const DASH = /- (?! )/y;
const FOLDED = />(-?)\n( +)(?=[^ \n])/y;
const REST_OF_LINE = /[^\n]*/y;

function unsupported(): never {
  throw UNSUPPORTED;
}

class Reader {
  readonly #text: string;
  #at = 0;
  #line = 1;
  /** The indentation of the next line to be read; -1 at the end of the text. */
  #indent = 0;

  constructor(text: string) {
    this.#text = text;
  }

  document(): YamlValue {
    this.#nextLine();
    const root = this.#indent === 0 ? this.#map(0, this.#line, 0) : unsupported();
    return this.#indent < 0 ? root : unsupported();
  }

  #take(form: RegExp): RegExpExecArray | null {
    form.lastIndex = this.#at;
    const found = form.exec(this.#text);
    if (found) this.#at = form.lastIndex;
    return found;
  }

  #sees(form: RegExp): boolean {
    form.lastIndex = this.#at;
    return form.test(this.#text);
  }

  #skips(character: string): boolean {
    return this.#text[this.#at] === character && ++this.#at > 0;
  }

  #nextLine(): void {
    const found = this.#take(BLANK_LINES) ?? unsupported();
    const indent = found[1]?.length ?? 0;
    if (found[0].length > indent) this.#line += found[0].split('\n').length - 1;
    this.#indent = this.#at < this.#text.length ? indent : -1;
  }

  #endsLine(): boolean {
    if (!this.#skips('\n') && !this.#take(LINE_END)) return false;
    this.#line++;
    this.#nextLine();
    return true;
  }

  #key(taken: Set<string>): string {
    const key = this.#take(KEY)?.[1] ?? unsupported();
    if (taken.has(key)) unsupported();
    taken.add(key);
    return key;
  }

  #map(indent: number, line: number, depth: number): YamlValue {
    const entries: [string, YamlValue][] = [];
    const taken = new Set<string>();
    do entries.push([this.#key(taken), this.#valueOfKey(indent, depth + 1)]);
    while (this.#indent === indent);
    return { line, entries };
  }

  #valueOfKey(indent: number, depth: number): YamlValue {
    const line = this.#line;
    if (depth > MAX_DEPTH) unsupported();
    if (!this.#endsLine()) return this.#folded(indent) ?? this.#restOfLine(indent, line, depth);
    if (this.#indent >= indent && this.#sees(DASH)) return this.#list(this.#indent, line, depth);
    if (this.#indent <= indent) return { line, scalar: null };
    return this.#sees(KEY) ? this.#map(this.#indent, line, depth) : this.#restOfLine(indent, line, depth);
  }

  #list(indent: number, line: number, depth: number): YamlValue {
    const items: YamlValue[] = [];
    while (this.#indent === indent && this.#take(DASH)) {
      const isMap = this.#sees(KEY);
      items.push(isMap ? this.#map(indent + 2, this.#line, depth) : this.#restOfLine(indent, this.#line, depth));
    }
    return { line, items };
  }

  /** A `>` text whose lines are all indented alike. */
  #folded(indent: number): YamlValue | undefined {
    const found = this.#take(FOLDED);
    if (!found) return undefined;
    const [, strips, margin = ''] = found;
    const lines: string[] = [];
    for (;;) {
      const text = this.#take(REST_OF_LINE)?.[0] ?? '';
      if (margin.length <= indent || /^ |^$/.test(text)) unsupported();
      lines.push(text);
      if (!this.#text.startsWith(margin, ++this.#at)) break;
      this.#at += margin.length;
    }
    // What follows a blank line could be more of the text, even if it looks like a comment.
    if (this.#sees(/\n* /y)) unsupported();
    const line = this.#line;
    this.#line += lines.length + 1;
    this.#nextLine();
    return { line, scalar: lines.join(' ') + (strips ? '' : '\n') };
  }

  #restOfLine(indent: number, line: number, depth: number): YamlValue {
    const value = this.#inline(PLAIN, indent, line, depth);
    return this.#endsLine() ? value : unsupported();
  }

  /** A scalar, or a list or map in brackets, whose further lines are indented by more than `indent`. */
  #inline(plain: RegExp, indent: number, line: number, depth: number): YamlValue {
    const quoted = this.#take(QUOTED);
    if (quoted) return { line, scalar: quoted[1] ?? quoted[2] };
    const typed = this.#take(plain)?.[0];
    if (typed !== undefined) {
      if (NUMBER.test(typed)) return { line, scalar: Number(typed), typed };
      return WORD.test(typed) ? { line, scalar: JSON.parse(typed.toLowerCase()), typed } : { line, scalar: typed };
    }
    if (depth > MAX_DEPTH) unsupported();
    const inner = (): YamlValue => this.#inline(PLAIN_IN_BRACKETS, indent, this.#line, depth + 1);
    if (this.#skips('[')) return { line, items: this.#until(']', indent, inner) };
    const taken = new Set<string>();
    if (this.#skips('{'))
      return { line, entries: this.#until('}', indent, () => [this.#key(taken), inner()] as const) };
    return unsupported();
  }

  #until<Item>(closer: string, indent: number, read: () => Item): Item[] {
    const items: Item[] = [];
    do {
      this.#gap(indent);
      if (this.#text[this.#at] === closer) break;
      items.push(read());
      this.#gap(indent);
    } while (this.#skips(','));
    return this.#skips(closer) ? items : unsupported();
  }

  #gap(indent: number): void {
    const margin = this.#take(GAP)?.[1];
    if (margin === undefined) return;
    if (margin.length <= indent) unsupported();
    this.#line++;
  }
}

/** A map of one-line texts, folded texts, and lists and maps of these, whether indented or in brackets. */
export function readSimpleYaml(text: string): YamlValue | undefined {
  if (/[\t\r]/.test(text)) return undefined;
  try {
    return new Reader(text.endsWith('\n') ? text : `${text}\n`).document();
  } catch (error) {
    if (error === UNSUPPORTED) return undefined;
    throw error;
  }
}
