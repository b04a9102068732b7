// What the configs of the proxy and of the gate have in common.
import { dirname, resolve } from 'node:path';
import { AgentrtError, codeOf, didYouMean, MAX_LIMIT, messageOf, type Limits } from '../core/index.ts';
import { readUtf8 } from '../disk/index.ts';
import { listRules, readRuleSet, type RuleKey, type RuleSet } from './rules/read.ts';
import { foldKey, limitOf, textOf, type Field } from './source.ts';

export const TTL_KEYS = ['approvalTtlMs', 'grantTtlMs'] as const;
type TtlKey = (typeof TTL_KEYS)[number];

/** With no quote after it, a `#` is not within a quoted value. */
const COMMENT = /(^|\s)#[^"'\n]*$|^[ \t]*#.*/gm;

export function readConfigText(file: string): string {
  try {
    return readUtf8(file, { except: COMMENT })
      .replace(/^\ufeff/, '')
      .replace(/\r\n?/g, '\n');
  } catch (cause) {
    const problem = codeOf(cause) === 'ENOENT' ? 'there is no such file; check the path' : messageOf(cause);
    throw new AgentrtError('invalid_config', `cannot read ${file}: ${problem}`, { cause });
  }
}

export function choiceOf<Choice extends string>(
  field: Field | undefined,
  choices: readonly Choice[],
  fallback: Choice,
): Choice {
  if (!field) return fallback;
  const typed = textOf(field);
  return (
    choices.find((choice) => foldKey(choice) === foldKey(typed)) ??
    field.fail(`is unknown; ${didYouMean(typed, choices)}`)
  );
}

/** A relative path starts from the folder of the config `file`. */
export const pathOf = (field: Field, file: string): string => resolve(dirname(file), textOf(field));

export function ttlsOf(fields: Partial<Record<TtlKey, Field>>): Pick<Limits, TtlKey> {
  return Object.fromEntries(
    Object.entries(fields).map(([key, field]) => [key, Math.min(limitOf(key as TtlKey, field), MAX_LIMIT)]),
  );
}

/** Reads rules that must each name one of `tools`. `whose` is what an error calls those. */
export function readRulesAbout(
  tools: readonly string[],
  fields: Partial<Record<RuleKey, Field>>,
  whose: string,
): RuleSet {
  const rules = readRuleSet(fields);
  for (const { key, tool, line } of listRules(rules).filter((rule) => !tools.includes(rule.tool))) {
    const item = fields[key]?.items().find((each) => each.line === line) ?? fields[key];
    item?.fail(`${tool} is not one of ${whose}; ${didYouMean(tool, tools)}`);
  }
  return rules;
}
