// What the config alone says to the gate: each tool's definition, and the policy.
import { hashOf, type JsonObject, type PolicyDecision } from '../core/index.ts';
import { autoRuleFor, describeAutoRule } from '../permissions/index.ts';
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

export function verdictOn(
  { auto }: ServerConfig,
  { name, effect, access }: ToolConfig,
  args: JsonObject,
): PolicyDecision {
  if (access !== 'open') return { outcome: 'deny', reason: `the proxy's config has ${name} ${access}` };
  if (effect === 'read_only') return { outcome: 'allow', reason: 'reads run' };
  const rule = autoRuleFor(auto, name, args);
  if (rule) return { outcome: 'allow', reason: describeAutoRule(rule) };
  return { outcome: 'require_approval', reason: 'it is a change, and no auto rule covers it' };
}

/** How a manifest states the verdicts of `verdictOn`, before `auto`. */
export function approvalModeOf({ access, effect }: ToolConfig): 'denied' | 'none' | 'required' {
  return access !== 'open' ? 'denied' : effect === 'read_only' ? 'none' : 'required';
}
