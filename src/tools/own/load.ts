// An agent's tools from its modules and MCP servers, with the verdict on each call of one.
import type { JsonObject, PolicyDecision } from '../../core/index.ts';
import { verdictOn } from '../../mcp/index.ts';
import { rulesOf, type Declaration } from '../../permissions/index.ts';
import type { Tool } from '../../runtime/index.ts';
import { moduleToolNames } from '../table.ts';
import { serverToolsOf, unlistedTool, type ServerTool } from './declared.ts';
import type { Servers } from './servers.ts';

export type { Servers };

export interface OwnTool {
  readonly tool: Tool;
  readonly judge: (args: JsonObject) => PolicyDecision;
}

export interface OwnTools {
  readonly tools: readonly OwnTool[];
  readonly warnings: readonly string[];
}

/** Where servers are kept running, and where their own words go. */
export interface Hosting {
  readonly servers: Servers;
  readonly log: (line: string) => void;
}

async function fromModules(declaration: Declaration, root: string): Promise<OwnTools> {
  if (declaration.modules.length === 0) return { tools: [], warnings: [] };
  const { moduleTools } = await import('./modules.ts');
  const { tools, unused } = await moduleTools(declaration, root, moduleToolNames(declaration));
  const rules = rulesOf(declaration);
  const judge = ({ name, definition }: Tool, args: JsonObject): PolicyDecision =>
    definition.effect === 'read_only'
      ? { outcome: 'allow', reason: 'modules permits it, and reads run' }
      : rules.change(name.toLowerCase(), [args], 'modules');
  return {
    tools: tools.map((tool) => ({ tool, judge: (args) => judge(tool, args) })),
    warnings: tools.length === 0 ? [`it has no tool of its modules; add ${unused.join(', ')} to tools`] : [],
  };
}

async function fromServers(declaration: Declaration, root: string, hosting: Hosting | undefined): Promise<OwnTools> {
  const declared = serverToolsOf(declaration, root);
  const rules = rulesOf(declaration);
  const judge = ({ name, server, tool }: ServerTool, args: JsonObject): PolicyDecision => {
    const verdict = verdictOn(server, tool, args);
    return verdict.outcome === 'require_approval' ? rules.change(name.toLowerCase(), [args], 'mcp') : verdict;
  };
  const tools = declared.map((each): OwnTool => ({ tool: unlistedTool(each), judge: (args) => judge(each, args) }));
  const warnings: string[] = [];
  if (!hosting || declared.length === 0) return { tools, warnings };

  const { connect, serverTool } = await import('./servers.ts');
  const servers = new Set(declared.filter(({ tool }) => tool.access === 'open').map(({ server }) => server));
  const upstreams = new Map(
    await Promise.all(
      [...servers].map(async (server) => [server, await connect(hosting.servers, server, hosting.log)] as const),
    ),
  );
  for (const [at, each] of declared.entries()) {
    const upstream = each.tool.access === 'open' && upstreams.get(each.server);
    if (!upstream) continue;
    const listed = serverTool(each, upstream);
    if ('problem' in listed) {
      const reason = `${each.name} is blocked: ${listed.problem}`;
      warnings.push(reason);
      tools[at] = { tool: unlistedTool(each), judge: () => ({ outcome: 'deny', reason }) };
    } else tools[at] = { tool: listed, judge: (args) => judge(each, args) };
  }
  return { tools, warnings };
}

/**
 * Runs the agent's modules, and starts its servers. Without `hosting` no server is started, and their tools can only be
 * judged. Throws `invalid_declaration` or `upstream_unavailable`.
 */
export async function loadOwnTools(declaration: Declaration, root: string, hosting?: Hosting): Promise<OwnTools> {
  const parts = [await fromModules(declaration, root), await fromServers(declaration, root, hosting)];
  return { tools: parts.flatMap(({ tools }) => tools), warnings: parts.flatMap(({ warnings }) => warnings) };
}

export async function closeServers(servers: Servers): Promise<void> {
  await Promise.all([...servers.values()].map((upstream) => upstream.close()));
}

/** What `ask doctor` should say of an agent's own tools. It loads them as a question would, and throws as that would. */
export async function ownToolWarnings(declaration: Declaration, root: string): Promise<readonly string[]> {
  const servers: Servers = new Map();
  try {
    return (await loadOwnTools(declaration, root, { servers, log: () => {} })).warnings;
  } finally {
    await closeServers(servers);
  }
}
