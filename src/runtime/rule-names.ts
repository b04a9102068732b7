// A rule that names no tool, or no argument of its tool, restricts nothing or everything. Say so before any call.
import { didYouMean, isObject, misspeltFrom, type Json, type ToolDefinition } from '../core/index.ts';
import { listRules, mismatchOf, rulesFor, type RuleSet } from '../permissions/rules/index.ts';
import { findUnknownField } from './schema.ts';

/** The type that a schema gives the argument with this dotted name, if it plainly gives one. */
function typeIn(schema: Json | undefined, [name, ...rest]: readonly string[]): Json | undefined {
  if (!isObject(schema)) return undefined;
  const { type, properties, items } = schema;
  if (name === undefined) return type;
  return isObject(properties) ? typeIn(properties[name], rest) : typeIn(items, [name, ...rest]);
}

/** Each rule of `tool` that names an argument which it cannot have, or tests one in a way that its type rules out. */
export function findMisfitRules(
  rules: RuleSet,
  tool: string,
  schema: Json | undefined,
): { line: number; problem: string }[] {
  return listRules(rulesFor(rules, tool)).flatMap(({ key, names, when, sum, line }) => {
    const absent = names.flatMap((name) => findUnknownField(schema, name.split('.')) ?? []);
    const tests = [...Object.entries(when), ...(sum === undefined ? [] : [[sum, { min: 0 }] as const])];
    return [
      ...absent.map(({ name, known }) => `${tool} has no argument ${name}; ${didYouMean(name, known)}`),
      ...tests.flatMap(([name, test]) => mismatchOf(name, test, typeIn(schema, name.split('.'))) ?? []),
    ].map((problem) => ({ line, problem: `${key}: ${problem}` }));
  });
}

/** Rules may be shared by gates with different tools, so a rule for another tool is a problem only if it looks like a slip. */
export function problemInRules(rules: RuleSet, tools: readonly ToolDefinition[]): string | undefined {
  const names = tools.map(({ name }) => name);
  const listed = listRules(rules);
  for (const { key, tool } of listed) {
    const meant = misspeltFrom(tool, names);
    const hasOwnRule = listed.some((other) => other.key === key && other.tool === meant);
    if (meant && !hasOwnRule) return `${key} names ${tool}, which is not one of the tools; did you mean ${meant}?`;
  }
  return tools.flatMap(({ name, inputSchema }) => findMisfitRules(rules, name, inputSchema))[0]?.problem;
}
