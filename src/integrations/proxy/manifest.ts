// The config as a permission manifest. No server is started.
import { hashOf } from '../../core/index.ts';
import { readApprovers } from '../../permissions/approvers/index.ts';
import {
  listedApprovers,
  manifestTool,
  ruleAtFault,
  sealManifest,
  type Finding,
  type Manifest,
} from '../../permissions/index.ts';
import { rulesFor } from '../../permissions/rules/index.ts';
import { approvalModeOf, declareServerTool, ownerOf, type ProxyConfig } from '../../mcp/index.ts';

export function manifestOfConfig({ servers, limits, approvers }: ProxyConfig): Manifest {
  return sealManifest(
    servers.map((server) => ({
      name: ownerOf(server),
      model: null,
      limits,
      approvers: approvers === undefined ? undefined : listedApprovers(readApprovers(approvers)),
      // Another command line or URL may reach anything, so it must count as wider. It is hashed as it may hold tokens.
      delegation: [`mcp:${server.name}#${hashOf(server.target).slice(0, 32)}`],
      tools: [...server.tools.values()].map((tool) =>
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
