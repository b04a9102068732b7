// The config as a permission manifest, in which each client stands as an agent.
import { didYouMean, type JsonObject } from '../core/index.ts';
import {
  listedApprovers,
  manifestTool,
  ruleAtFault,
  sealManifest,
  type Finding,
  type Manifest,
} from '../permissions/index.ts';
import { decideByRules, explained, rulesFor, type Explanation } from '../permissions/rules/index.ts';
import { ownerOf, type GateConfig } from './config.ts';

export function manifestOfGate({ clients, rules, limits, approvers }: GateConfig): Manifest {
  return sealManifest(
    clients.map((client) => ({
      name: ownerOf(client),
      model: null,
      limits,
      approvers: listedApprovers(approvers),
      delegation: [],
      outside: { tokens: client.tokenHashes },
      tools: client.tools.map(({ name, definition }) =>
        manifestTool(definition, {
          enforced: false,
          mode: definition.effect === 'read_only' ? 'none' : 'required',
          rules: rulesFor(rules, name),
        }),
      ),
    })),
  );
}

/** Where in the config to look for a finding's cause. */
export function lineInGateConfig({ clients, tools, rules }: GateConfig, finding: Finding): number {
  const { agent, tool = '', code } = finding;
  const rule = /^tool\.(approval|cap)\./.test(code) ? ruleAtFault(finding, rules) : undefined;
  return (rule ?? tools.get(tool) ?? clients.find((client) => ownerOf(client) === agent))?.line ?? 1;
}

/** The verdict of the config on a client's call. */
export async function explainInGateConfig(
  { clients, rules, approvers }: GateConfig,
  clientName: string,
  toolName: string,
  args: JsonObject,
): Promise<Explanation> {
  const deny = (reason: string): Explanation => ({ outcome: 'deny', reason });
  const client = clients.find((each) => each.name === clientName || ownerOf(each) === clientName);
  if (!client)
    return deny(
      `the config has no client ${clientName}; ${didYouMean(
        clientName,
        clients.map(({ name }) => name),
      )}`,
    );
  const tool = client.tools.find(({ name }) => name === toolName);
  if (!tool)
    return deny(
      `${client.name} has no tool ${toolName}; ${didYouMean(
        toolName,
        client.tools.map(({ name }) => name),
      )}`,
    );
  const parsed = await tool.parse(args);
  if ('problem' in parsed) return deny(parsed.problem);
  const verdict = decideByRules(rules, { tool: tool.name, effect: tool.definition.effect, args: parsed.args });
  return explained(verdict, parsed.args, rulesFor(rules, tool.name).caps, approvers !== undefined);
}
