import { AgentrtError, clip, shellWord, type ShellCommand } from '../core/index.ts';

const invalid = (text: string, problem: string): AgentrtError =>
  new AgentrtError('invalid_pattern', `"${clip(text, 80)}" ${problem}`);

const WORD = /(?:[^\s'"]|'[^']*'|"[^"]*")+/g;

const ANY_COMMAND = '*';

/** The words of an argv prefix. Quotes group words, and `*` alone has none, so every command begins with it. */
export function prefixWords(prefix: string): string[] {
  if (prefix === ANY_COMMAND) return [];
  // `shellWord` writes a single quote as '\''.
  const words = prefix.replaceAll(`'\\''`, `'"'"'`).match(WORD) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"([^"]*)"/g, '$1$2'));
}

/** An argv as one line, which `prefixWords` reads back. Words that are not known are shown as `…`. */
export function commandLine(argv: ShellCommand): string {
  return argv.map((word) => (word === null ? '…' : shellWord(word))).join(' ');
}

/** Normalises the quoting and spacing of an argv prefix. */
export function normalizePrefix(typed: string): string {
  if (typed === ANY_COMMAND) return typed;
  const plain = typed.replaceAll(`'\\''`, '');
  if (plain.replace(WORD, '').trim() !== '') throw invalid(typed, 'has a quote that is not closed');
  if (/[|&;<>`$*]/.test(plain.replace(/'[^']*'|"[^"]*"/g, ''))) {
    throw invalid(
      typed,
      'holds shell syntax, but no shell runs it; give the first words of one command, as in "npm test"',
    );
  }
  const words = prefixWords(typed);
  if (!words[0]) throw invalid(typed, 'names no program');
  return commandLine(words);
}

/** Whether `argv` begins with the words of `prefix`. */
export function prefixCovers(prefix: string, argv: readonly unknown[]): boolean {
  return prefixWords(prefix).every((word, at) => word === argv[at]);
}

/** Whether `argv` could begin with the words of `prefix`, where null stands for any further words. */
export function prefixMayCover(prefix: string, argv: readonly unknown[]): boolean {
  const known = argv.includes(null) ? argv.indexOf(null) : Infinity;
  return prefixWords(prefix).every((word, at) => at >= known || word === argv[at]);
}

const HOST = /^(\*\.)?([^\s/:@*?#\\]+|\[[\da-f:.]+\])(?::(\d{1,5}))?$/i;

/** Normalises a host pattern, which is `host` or `*.domain`, either with an optional `:port`, or `*`. */
export function normalizeHost(typed: string): string {
  if (typed === '*') return typed;
  const [, wildcard = '', name = '', port] = HOST.exec(typed) ?? [];
  if (!URL.canParse(`http://${wildcard && 'a.'}${name}:${port ?? ''}`)) {
    throw invalid(typed, 'is not a host; write it as api.example.com or *.example.com, without a scheme or path');
  }
  const { hostname } = new URL(`http://${wildcard && 'a.'}${name}`);
  return `${wildcard}${hostname.slice(wildcard.length).replace(/\.$/, '')}${port ? `:${Number(port)}` : ''}`;
}

/** A host pattern, or a `host:port`, as its name and its port if it has one. */
export function splitHost(host: string): [name: string, port: string | undefined] {
  const [, name = host, port] = /^(.*):(\d+)$/.exec(host) ?? [];
  return [name, port];
}

/** The `host:port` that a URL leads to. */
export function hostOf(url: URL): string {
  return `${url.hostname.replace(/\.$/, '')}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
}

/** Whether `pattern` allows all that `host` names. `host` may itself be a pattern. */
export function hostCovers(pattern: string, host: string): boolean {
  const [allowedName, allowedPort] = splitHost(pattern);
  const [name, port] = splitHost(host);
  if (allowedPort !== undefined && allowedPort !== port) return false;
  return allowedName.startsWith('*') ? name.endsWith(allowedName.slice(1)) : name === allowedName;
}
