// The config as a permission manifest. No server is started.
import { hashOf } from '../../core/index.ts';
import { manifestTool, sealManifest, type Finding, type Manifest } from '../../permissions/index.ts';
import { approvalModeOf, declareServerTool, ownerOf, type ProxyConfig } from '../../mcp/index.ts';

export function manifestOfConfig({ servers, limits }: ProxyConfig): Manifest {
  return sealManifest(
    servers.map((server) => ({
      name: ownerOf(server),
      model: null,
      limits,
      // Another command line or URL may reach anything, so it must count as wider. It is hashed as it may hold tokens.
      delegation: [`mcp:${server.name}#${hashOf(server.target).slice(0, 32)}`],
      tools: [...server.tools.values()].map((tool) =>
        manifestTool(declareServerTool(server, tool).definition, {
          enforced: false,
          mode: approvalModeOf(tool),
          auto: server.auto.filter((rule) => rule.tool === tool.name).map(({ when }) => when),
        }),
      ),
    })),
  );
}

/** Where in the config to look for a finding's cause. */
export function lineInConfig({ servers }: ProxyConfig, { agent, tool = '', code, pattern = '' }: Finding): number {
  const server = servers.find((candidate) => ownerOf(candidate) === agent);
  const rules = code === 'tool.approval.relaxed' ? (server?.auto.filter((rule) => rule.tool === tool) ?? []) : [];
  const rule = rules.find(({ when }) => Object.values(when).flat().includes(pattern)) ?? rules[0];
  return (rule ?? server?.tools.get(tool) ?? server)?.line ?? 1;
}
