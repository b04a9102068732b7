// A rule that names no tool, or no argument of its tool, restricts nothing or everything. Say so before any call.
import { didYouMean, misspeltFrom, type ToolDefinition } from '../core/index.ts';
import { listRules, type RuleSet } from '../permissions/rules/index.ts';
import { findUnknownField } from './schema.ts';

/** The first rule that names an argument which `tool` cannot have, with what to say of it. */
export function findUnknownArgument(
  rules: RuleSet,
  { name: tool, inputSchema }: ToolDefinition,
): { line: number; problem: string } | undefined {
  for (const { key, names, line } of listRules(rules).filter((rule) => rule.tool === tool)) {
    const [absent] = names.flatMap((name) => findUnknownField(inputSchema, name.split('.')) ?? []);
    if (absent)
      return {
        line,
        problem: `${key}: ${tool} has no argument ${absent.name}; ${didYouMean(absent.name, absent.known)}`,
      };
  }
  return undefined;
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
  return tools.map((tool) => findUnknownArgument(rules, tool)).find(Boolean)?.problem;
}
