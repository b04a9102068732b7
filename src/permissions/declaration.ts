import { posix } from 'node:path';
import { AgentrtError, closest, didYouMean, LIMIT_NAMES, type Limits, type Model } from '../core/index.ts';
import { projectGlob } from './glob-syntax.ts';
import { commandLine, normalizeHost, normalizePrefix } from './patterns.ts';
import { mapRules, readRuleSet, RULE_KEYS, type RuleSet } from './rules/read.ts';
import { checked, keyed, limitOf, numberOf, readSource, textOf, type Field } from './source.ts';

const PERMISSION_NAMES = [
  'read',
  'write',
  'network',
  'env',
  'exec',
  'unconfined',
  'hostSandbox',
  'toolchains',
  'scratch',
  'ask',
] as const;
export type PermissionName = (typeof PERMISSION_NAMES)[number];
export type Permissions = Readonly<Record<PermissionName, readonly string[]>>;

/** A parsed AGENT.md, with defaults applied and every pattern normalised. */
export interface Declaration extends RuleSet {
  readonly name: string;
  /** How messages name the file. */
  readonly file: string;
  readonly description: string;
  /** The text after the front matter. */
  readonly role: string;
  readonly model?: string;
  /** In lower case. */
  readonly tools: readonly string[];
  /** Files that export the user's own tools, from the project root. */
  readonly modules: readonly string[];
  /** The config of the MCP servers whose tools it has, from the project root. */
  readonly mcp?: string;
  readonly permissions: Permissions;
  readonly limits: Limits;
  /** The most characters in one prompt. */
  readonly promptBudget?: number;
  /** Lines of memory.log.md past which it is distilled. */
  readonly memoryThreshold?: number;
  /** US dollars for a million tokens. */
  readonly price?: Model['price'];
  /** The line of each key (`permissions.read`) and of each item of a list (`permissions.read docs/**`). */
  readonly lines: ReadonlyMap<string, number>;
  /** What was ignored, each as a sentence that names its line. */
  readonly warnings: readonly string[];
}

const KEYS = [
  'name',
  'description',
  'model',
  'tools',
  'modules',
  'mcp',
  'permissions',
  ...RULE_KEYS,
  'limits',
  'promptBudget',
  'memoryThreshold',
  'price',
] as const;
const DEFAULT_TOOLS = ['read_file', 'list_files', 'search'];
const MAX_FRONT_MATTER_LENGTH = 256 * 1024;
const CODE = 'invalid_declaration';

const matching = (form: RegExp, what: string) => (text: string) => {
  if (!form.test(text)) throw new Error(`"${text}" is not ${what}`);
  return text;
};

function scratchFolder(typed: string): string {
  const folder = posix.normalize(typed.replace(/\/\*\*$/, '')).replace(/\/$/, '');
  if (/^(\.{0,2}|~)(\/|$)|[*?[\]{}\\]/.test(folder)) {
    throw new Error(`"${typed}" must be a folder inside the project, without wildcards`);
  }
  return folder;
}

function toolchainFolder(typed: string): string {
  const folder = posix
    .normalize(typed.replace(/^\$(HOME|\{HOME\})(?=\/)/, '~').replace(/\/\*\*$/, ''))
    .replace(/\/$/, '');
  if (!/^(~?\/[^*?[\]{}\\$]+|\.\.(\/[^*?[\]{}\\$]+)?)$/.test(folder)) {
    throw new Error(
      `"${typed}" must be a folder below /, ~/ or ../, without wildcards or variables, as in "~/.rustup"`,
    );
  }
  return folder;
}

function namedPrefix(typed: string): string {
  if (typed === '*')
    throw new Error('name each command, as in "npm test"; "*" would let the agent approve its own calls');
  return normalizePrefix(typed);
}

function projectFile(typed: string): string {
  const path = posix.normalize(typed.replaceAll('\\', '/'));
  if (/^(\.{0,2}|~)(\/|$)|[*?]|\/$/.test(path)) {
    throw new Error(`"${typed}" must be the path of one file, from the project root`);
  }
  return path;
}

const NORMALIZE: Record<PermissionName, (typed: string) => string> = {
  read: projectGlob,
  write: projectGlob,
  network: normalizeHost,
  env: matching(/^[A-Za-z_]\w*$/, 'the name of a variable; list names alone, without values or wildcards'),
  exec: normalizePrefix,
  unconfined: normalizePrefix,
  hostSandbox: namedPrefix,
  toolchains: toolchainFolder,
  scratch: scratchFolder,
  ask: matching(/^(\*|[^\s/\\*]+)$/, 'the name of an agent, or *'),
};

/** The items of a list, which may be written as one text with commas or on several lines. */
function listOf(field: Field, key: string): [text: string, field: Field][] {
  if (field.isList) {
    return field
      .items()
      .map((item) => [
        item.isList && /exec|unconfined|hostSandbox/.test(key) ? commandLine(item.items().map(textOf)) : textOf(item),
        item,
      ]);
  }
  // Globs, folders and commands may hold spaces, and commas within braces or quotes.
  const item = /read|write|exec|unconfined|hostSandbox|toolchains|scratch|modules/.test(key)
    ? /(?:\{[^\n]*?\}(?![^{,]*\})|"[^"]*"|'[^']*'|[^,\n])+/g
    : /[^\s,;]+/g;
  const texts = field.scalar === null ? [] : (textOf(field).match(item) ?? []);
  return texts.filter((text) => text.trim() !== '').map((text) => [text.trim(), field]);
}

const FALSE_OPENING = /^\s*([-–—]+|\+{3}|```\w*)\s*$/;
const SETTING = /^\[?(tools|permissions|limits) *[:=\]]/i;
const PERMISSIONS = new RegExp(`^permissions:\\s*\\{?\\s*(${PERMISSION_NAMES.join('|')})\\s*:`, 'i');

/**
 * For a file that does not begin with `---`: the index of a line that looks like a misplaced setting, or -1. The search
 * stops at the first code fence after the opening line, since a fence holds examples.
 */
function straySetting(lines: readonly string[], opens: number): number {
  const fence = lines.findIndex((line, at) => at > opens && line.startsWith('```'));
  const head = fence < 0 ? lines : lines.slice(0, fence);
  const closes = head.findLastIndex((line) => line.trim() === '---');
  const first = lines[opens] ?? '';
  if (FALSE_OPENING.test(first) || (closes >= 0 && /^[a-z]+: /.test(first)))
    return head.findIndex((line) => SETTING.test(line));
  return head.findIndex(
    (line, at) =>
      /^permissions:\s*($|\{)/i.test(line) && (at < closes || PERMISSIONS.test(`${line} ${head[at + 1] ?? ''}`)),
  );
}

/**
 * Splits a file into front matter and role. The front matter is padded with blank lines, so that line numbers are the
 * file's.
 */
function split(text: string, file: string): { front: string; role: string } {
  const fail = (problem: string): never => {
    throw new AgentrtError(CODE, `${file} line 1: ${problem}`);
  };
  if (text.includes('\0')) fail('the file is not UTF-8 text; save it as UTF-8');
  const lines = text.replace(/^\ufeff/, '').split(/\r\n?|\n/);
  const opens = lines.findIndex((line) => line.trim() !== '');
  if (lines[opens]?.trim() !== '---') {
    // If these settings were taken for prose, a narrow `permissions.read` would silently become the default, which is
    // everything.
    const stray = straySetting(lines, opens);
    if (stray >= 0) {
      fail(`line ${stray + 1} looks like front matter, so the file must begin with a line of ---`);
    }
    return { front: '', role: lines.join('\n').trim() };
  }
  const closes = lines.findIndex((line, at) => at > opens && /^(---|\.\.\.)\s*$/.test(line));
  if (closes < 0) fail('the front matter never ends; close it with a line of ---');
  const front =
    '\n'.repeat(opens + 1) +
    lines
      .slice(opens + 1, closes)
      .join('\n')
      .replaceAll('\u00a0', ' ');
  if (front.length > MAX_FRONT_MATTER_LENGTH) fail('the front matter is over 256 KiB; shorten it');
  return {
    front,
    role: lines
      .slice(closes + 1)
      .join('\n')
      .trim(),
  };
}

function readPrice(field: Field): NonNullable<Declaration['price']> {
  const { input, output, cachedInput, cacheWrite } = keyed(field, ['input', 'output', 'cachedInput', 'cacheWrite']);
  if (!input || !output) return field.fail('needs both input and output, in US dollars for a million tokens');
  const usd = (amount: Field): number => numberOf(amount, { whole: false, least: 0 });
  return {
    input: usd(input),
    output: usd(output),
    ...(cachedInput && { cachedInput: usd(cachedInput) }),
    ...(cacheWrite && { cacheWrite: usd(cacheWrite) }),
  };
}

function readMcp(field: Field): string | undefined {
  const [only, another] = field.items();
  if (another || (only && only.scalar === undefined))
    field.fail('is the path of one config, as agentrt-proxy init writes');
  return only && checked(only, () => projectFile(textOf(only)));
}

/** Whether a value begins as a list of rules does. */
function looksLikeRules(field: Field): boolean {
  const [first] = field.items();
  return (
    first?.scalar === undefined &&
    first?.isList === false &&
    first.entries().some(([key]) => key.toLowerCase() === 'tool')
  );
}

const isMistypedRule = (key: string, field: Field): boolean =>
  closest(key, ['deny', 'review', 'caps']) !== undefined && looksLikeRules(field);

/** Reads the text of an AGENT.md. Throws `invalid_declaration`, naming `file` and the line. */
export function parseDeclaration(name: string, text: string, file = `${name}/AGENT.md`): Declaration {
  const { front, role } = split(text, file);
  const lines = new Map<string, number>();
  const warnings: string[] = [];
  const top = keyed(readSource(front, file, CODE), KEYS, (key, field) => {
    // Other programs keep their own keys here. So an unknown key is an error only if it looks like a mistyped
    // restriction.
    if (PERMISSION_NAMES.some((known) => known === key)) field.fail('belongs under permissions; indent it there');
    if (closest(key, ['permissions', 'limits']) || isMistypedRule(key, field))
      field.fail(`unknown key; ${didYouMean(key, KEYS)}`);
    warnings.push(`${file} line ${field.line}: the key "${key}" is ignored; ${didYouMean(key, KEYS)}`);
  });
  for (const [key, field] of Object.entries(top)) lines.set(key, field.line);

  const list = (key: string, field: Field | undefined, normalize: (typed: string) => string): string[] | undefined => {
    if (!field) return undefined;
    lines.set(key, field.line);
    const values = listOf(field, key).map(([typed, item]) => {
      if (/^[“‘]/.test(typed)) item.fail(`${typed} is in curly quotes; type straight ones, as in "docs/**"`);
      const value = checked(item, () => normalize(typed));
      lines.set(`${key} ${value}`, item.line);
      return value;
    });
    return [...new Set(values)];
  };

  const granted = keyed(top.permissions, PERMISSION_NAMES);
  const permissions = PERMISSION_NAMES.map((key) => [
    key,
    list(`permissions.${key}`, granted[key], NORMALIZE[key]) ?? (key === 'read' ? ['**'] : []),
  ]);
  const limits = Object.entries(keyed(top.limits, LIMIT_NAMES)).map(([key, field]) => {
    lines.set(`limits.${key}`, field.line);
    return [key, limitOf(key as keyof Limits, field)];
  });
  const optionalText = (field: Field | undefined): string => (field && field.scalar !== null ? textOf(field) : '');
  const model = optionalText(top.model);
  const mcp = top.mcp && readMcp(top.mcp);
  return {
    name,
    file,
    description: optionalText(top.description),
    role,
    ...(model && { model }),
    tools: list('tools', top.tools, (tool) => tool.toLowerCase()) ?? DEFAULT_TOOLS,
    modules: list('modules', top.modules, projectFile) ?? [],
    ...(mcp && { mcp }),
    permissions: Object.fromEntries(permissions) as Permissions,
    ...mapRules(readRuleSet(top), (list) => list.map((rule) => ({ ...rule, tool: rule.tool.toLowerCase() }))),
    limits: Object.fromEntries(limits) as Limits,
    ...(top.promptBudget && { promptBudget: numberOf(top.promptBudget) }),
    ...(top.memoryThreshold && { memoryThreshold: numberOf(top.memoryThreshold) }),
    ...(top.price && { price: readPrice(top.price) }),
    lines,
    warnings,
  };
}
