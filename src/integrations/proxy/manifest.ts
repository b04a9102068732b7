// The config as a permission manifest. No server is started.
import { didYouMean, hashOf, type JsonObject } from '../../core/index.ts';
import {
  listedApprovers,
  manifestTool,
  ruleAtFault,
  sealManifest,
  type Finding,
  type Manifest,
} from '../../permissions/index.ts';
import { explained, rulesFor, type Explanation } from '../../permissions/rules/index.ts';
import { approvalModeOf, declareServerTool, ownerOf, verdictOn, type ProxyConfig } from '../../mcp/index.ts';
import { readToolsOf } from './passed.ts';

export function manifestOfConfig({ servers, limits, approvers }: ProxyConfig): Manifest {
  return sealManifest(
    servers.map((server) => ({
      name: ownerOf(server),
      model: null,
      limits,
      approvers: listedApprovers(approvers),
      // Another command line or URL may reach anything, so it must count as wider. It is hashed as it may hold tokens.
      delegation: [
        `mcp:${server.name}#${hashOf(server.target).slice(0, 32)}`,
        ...server.resources.map((entry) => `mcp:${server.name}/resources/${entry}`),
        ...server.prompts.map((entry) => `mcp:${server.name}/prompts/${entry}`),
      ],
      tools: [...server.tools.values(), ...readToolsOf(server)].map((tool) =>
        manifestTool(declareServerTool(server, tool).definition, {
          enforced: false,
          mode: approvalModeOf(tool),
          rules: rulesFor(server, tool.name),
        }),
      ),
    })),
  );
}

/** Where in the config to look for a finding's cause. */
export function lineInConfig({ servers }: ProxyConfig, finding: Finding): number {
  const { agent, tool = '', code } = finding;
  const server = servers.find((candidate) => ownerOf(candidate) === agent);
  const rule = server && /^tool\.(approval|cap)\./.test(code) ? ruleAtFault(finding, server) : undefined;
  return (rule ?? server?.tools.get(tool) ?? server)?.line ?? 1;
}

/** The verdict of the config on a call. Its arguments are not held to the tool's schema, which only the server knows. */
export function explainInConfig(
  { servers, approvers }: ProxyConfig,
  serverName: string,
  toolName: string,
  args: JsonObject,
): Explanation {
  const server = servers.find((candidate) => candidate.name === serverName || ownerOf(candidate) === serverName);
  const tool = server?.tools.get(toolName);
  if (server && tool)
    return explained(verdictOn(server, tool, args), args, rulesFor(server, toolName).caps, approvers !== undefined);
  const [what, typed, known] = server
    ? ['tool', toolName, [...server.tools.keys()]]
    : ['server', serverName, servers.map(({ name }) => name)];
  return { outcome: 'deny', reason: `the config has no ${what} ${typed}; ${didYouMean(typed, known)}` };
}
