// What the config alone says to the gate: each tool's definition, and the policy.
import { hashOf, type JsonObject, type PolicyDecision } from '../core/index.ts';
import { decideByRules, mapRules, rulesFor, type RuleSet } from '../permissions/rules/index.ts';
import { toolWithSchema, uncheckedSchema, type Schema, type Tool } from '../runtime/index.ts';
import type { ServerConfig, ToolConfig } from './config.ts';

export const OWNER_PREFIX = 'proxy:';

/** Each server has a gate of its own, under this name. */
export const ownerOf = ({ name }: ServerConfig): string => OWNER_PREFIX + name;

/**
 * The pin stands for the description and schemas, so the definition is known without the server. Another pin, or a
 * server that is started another way, voids approvals (G2). `currentSchema` gives the one that the server lists now.
 */
export function declareServerTool(
  { name: server, target }: ServerConfig,
  { name, effect, pin, sensitive, timeoutMs }: ToolConfig,
  currentSchema?: () => Schema | undefined,
): Tool {
  const description = `A tool of the MCP server ${server}`;
  const { json, parse } = uncheckedSchema({ type: 'object' });
  return toolWithSchema(
    { name, description, effect, sensitive, timeoutMs, revision: `${pin} ${hashOf(target)}` },
    { json, parse: (args) => (currentSchema?.()?.parse ?? parse)(args) },
  );
}

/** The verdict on any call of a tool that is not open. */
export const closedVerdict = ({ name, access }: ToolConfig): PolicyDecision | undefined =>
  access === 'open' ? undefined : { outcome: 'deny', reason: `the proxy's config has ${name} ${access}` };

export function verdictOn(server: ServerConfig, tool: ToolConfig, args: JsonObject): PolicyDecision {
  return closedVerdict(tool) ?? decideByRules(server, { tool: tool.name, effect: tool.effect, args });
}

/** A tool's rules, under the name `server/tool`. The proxy and the agents that use its config so share each cap's total. */
export function qualifiedRules(server: ServerConfig, { name }: ToolConfig): RuleSet {
  return mapRules(rulesFor(server, name), (list) => list.map((rule) => ({ ...rule, tool: `${server.name}/${name}` })));
}

/** How a manifest states the verdicts of `verdictOn`, before the rules. */
export function approvalModeOf({ access, effect }: ToolConfig): 'denied' | 'none' | 'required' {
  return access !== 'open' ? 'denied' : effect === 'read_only' ? 'none' : 'required';
}
