// What the config alone says to the gate: each tool's definition, and the policy.
import { hashOf, type JsonObject, type PolicyDecision } from '../core/index.ts';
import { autoRuleFor, describeAutoRule } from '../permissions/index.ts';
import { defineTool, type Tool } from '../runtime/index.ts';
import type { ServerConfig, ToolConfig } from './config.ts';

const ANY_OBJECT = (): Record<string, unknown> => ({ type: 'object' });
const UNCHECKED = {
  '~standard': {
    version: 1,
    vendor: 'agentrt',
    validate: (value: unknown) => ({ value: value as JsonObject }),
    jsonSchema: { input: ANY_OBJECT, output: ANY_OBJECT },
  },
} as const;

/** Each server has a gate of its own, under this name. */
export const ownerOf = ({ name }: ServerConfig): string => `proxy:${name}`;

/**
 * The pin stands for the description and schemas, so the definition is known without the server. Another pin, or a
 * server that is started another way, voids approvals (G2). It runs nothing until a call gives it an `execute`.
 */
export function declareTool({ name: server, target }: ServerConfig, tool: ToolConfig): Tool {
  const { name, effect, pin, sensitive, timeoutMs } = tool;
  return defineTool({
    name,
    description: `A tool of the MCP server ${server}`,
    input: UNCHECKED,
    effect,
    sensitive,
    timeoutMs,
    revision: `${pin} ${hashOf(target)}`,
    execute() {
      throw new Error(`${name} is not connected to its server`);
    },
  });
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
