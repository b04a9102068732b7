// An agent's tools from its modules and MCP servers, with the verdict on each call of one.
import { AgentrtError, type PolicyDecision } from '../../core/index.ts';
import { closedVerdict } from '../../mcp/index.ts';
import type { Declaration } from '../../permissions/index.ts';
import type { RuleSet } from '../../permissions/rules/index.ts';
import { findMisfitRules, type Tool } from '../../runtime/index.ts';
import { moduleToolNames } from '../table.ts';
import { declaredRules, serverToolRules, serverToolsOf, unlistedTool, type ServerTool } from './declared.ts';
import type { Servers } from './servers.ts';

export type { Servers };

export interface OwnTool {
  readonly tool: Tool;
  /** The verdict on each of its calls, before the rules. */
  readonly permitted: PolicyDecision;
  readonly rules: RuleSet;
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
  const withRules = (tool: Tool): OwnTool => {
    const rules = declaredRules(declaration, tool.name);
    const [unknown] = findMisfitRules(rules, tool.name, tool.definition.inputSchema);
    if (unknown)
      throw new AgentrtError('invalid_declaration', `${declaration.file} line ${unknown.line}: ${unknown.problem}`);
    const reason = tool.definition.effect === 'read_only' ? 'it is a read, and reads run' : undefined;
    return { tool, rules, permitted: { outcome: 'allow', reason } };
  };
  return {
    tools: tools.map(withRules),
    warnings: tools.length === 0 ? [`it has no tool of its modules; add ${unused.join(', ')} to tools`] : [],
  };
}

export async function fromServers(
  declaration: Declaration,
  root: string,
  hosting: Hosting | undefined,
): Promise<OwnTools> {
  const declared = serverToolsOf(declaration, root);
  const unlisted = (each: ServerTool): OwnTool => ({
    tool: unlistedTool(each),
    permitted: closedVerdict(each.tool) ?? {
      outcome: 'allow',
      reason: each.tool.effect === 'read_only' ? 'reads run' : 'mcp',
    },
    rules: serverToolRules(declaration, each),
  });
  const tools = declared.map(unlisted);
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
      tools[at] = { ...unlisted(each), permitted: { outcome: 'deny', reason } };
    } else {
      tools[at] = { ...unlisted(each), tool: listed };
      const misfits = findMisfitRules(declaredRules(declaration, each.name), each.name, listed.definition.inputSchema);
      warnings.push(...misfits.map(({ line, problem }) => `${declaration.file} line ${line}: ${problem}`));
    }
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
