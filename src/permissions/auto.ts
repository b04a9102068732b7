import { isList, type Json, type JsonObject } from '../core/index.ts';
import { globSet, type GlobSet } from './glob.ts';
import { normalizeGlob } from './glob-syntax.ts';
import { normalizePrefix, prefixCovers } from './patterns.ts';
import { checked, keyed, textOf, type Field } from './source.ts';

/** For each argument, the patterns of which one must match: argv prefixes for `argv`, and globs for any other. */
export type Condition = Readonly<Record<string, readonly string[]>>;

/** Calls of `tool` that need no approval: those whose arguments meet all of `when`. */
export interface AutoRule {
  readonly tool: string;
  readonly when: Condition;
  readonly line: number;
}

export function normalizePattern(argument: string, typed: string): string {
  return argument === 'argv' ? normalizePrefix(typed) : normalizeGlob(typed);
}

function readPatterns(argument: string, field: Field): string[] {
  const items = field.items();
  if (items.length === 0) field.fail('needs a pattern; leave `when` out to cover every call');
  // ["npm", "test"] looks like one command, but would allow two programs, each with any arguments.
  if (argument === 'argv' && items.length > 1 && items.every((item) => !textOf(item).includes(' '))) {
    field.fail('write one command as one text, as in "npm test", and give each program a rule of its own');
  }
  return items.map((item) => {
    const typed = textOf(item);
    return checked(item, () => normalizePattern(argument, typed));
  });
}

/** Reads an `auto` list. Its errors name the line. */
export function readAutoRules(list: Field | undefined): AutoRule[] {
  return (list?.items() ?? []).map((item) => {
    const { tool, when } = typeof item.scalar === 'string' ? { tool: item } : keyed(item, ['tool', 'when']);
    if (!tool) return item.fail('a rule needs a tool, as in { tool: write_file, when: { path: "docs/**" } }');
    const entries = when?.entries() ?? [];
    if (when && entries.length === 0) when.fail('is empty; leave it out to cover every call');
    const condition = Object.fromEntries(entries.map(([name, field]) => [name, readPatterns(name, field)]));
    return { tool: textOf(tool), when: condition, line: item.line };
  });
}

const compiled = new WeakMap<readonly string[], GlobSet>();

function meets(argument: string, patterns: readonly string[], value: Json | undefined): boolean {
  if (argument === 'argv') return isList(value) && patterns.some((prefix) => prefixCovers(prefix, value));
  const globs = compiled.get(patterns) ?? globSet(patterns);
  compiled.set(patterns, globs);
  const values = isList(value) ? value : [value];
  const matches = (item: Json | undefined): boolean =>
    item !== undefined && typeof item !== 'object' && globs.match(String(item)) !== undefined;
  return values.length > 0 && values.every(matches);
}

/** The first rule that covers a call. A missing argument meets no pattern, and a list must meet it with every item. */
export function autoRuleFor<Rule extends Pick<AutoRule, 'tool' | 'when'>>(
  rules: readonly Rule[],
  tool: string,
  args: JsonObject,
): Rule | undefined {
  return rules.find(
    (rule) =>
      rule.tool === tool && Object.entries(rule.when).every(([name, patterns]) => meets(name, patterns, args[name])),
  );
}

/** A rule in words, for the reason of a verdict. */
export function describeAutoRule({ tool, when }: Pick<AutoRule, 'tool' | 'when'>): string {
  const parts = Object.entries(when).map(([name, patterns]) => `${name} is "${patterns.join('" or "')}"`);
  return `auto: ${tool} ${parts.length > 0 ? `when ${parts.join(' and ')}` : 'always'}`;
}
