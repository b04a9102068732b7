import type { Shape } from './shape.ts';

export const FOREIGN_FORMAT = 'agents-kt.permission-manifest';

/** What is compared of an agent, beside its tools and price. Our own manifests are put in the same terms. */
export interface AgentTerms {
  readonly model: string | null;
  /** Who is sent its prompts. */
  readonly provider: string | null;
  readonly limits: ReadonlyMap<string, number>;
  readonly delegation: readonly string[];
  /** Further authority, each in words. Only foreign manifests have any. */
  readonly grants: readonly string[];
  /** Further checks, and how many there are of each. Only foreign manifests have any. */
  readonly guards: ReadonlyMap<string, number>;
}

const nameOf = (item: Shape): string => item.at('name').text();

const serverGrants = (servers: Shape, verb: string): string[] =>
  servers.items().flatMap((server) => {
    const grant = `${verb} the MCP server ${nameOf(server)}`;
    return [
      grant,
      ...server
        .at('tools')
        .items()
        .map((tool) => `${grant} with the tool ${nameOf(tool)}`),
    ];
  });

function grantsOf(agent: Shape, root: Shape): string[] {
  const memory = agent.at('memory');
  const skillGrants = (skill: Shape): string[] =>
    skill
      .at('toolAllowlist')
      .texts()
      .map((tool) => `use ${tool} in the skill ${nameOf(skill)}`);
  return [
    ...agent.at('skills').items().flatMap(skillGrants),
    ...(memory.at('enabled').value === true ? ['use memory'] : []),
    ...memory
      .at('skillOptIn')
      .texts()
      .map((skill) => `use memory in the skill ${skill}`),
    ...serverGrants(agent.at('mcp').at('clients'), 'use'),
    ...serverGrants(root.at('mcpServers'), 'offer'),
  ];
}

function guardsOf(agent: Shape): [string, number][] {
  const counted = (key: string): [string, number][] =>
    agent
      .at(key)
      .entries()
      .map(([name, { value }]) => [`${key}.${name}`, Number(value) || 0]);
  const ofTool = (tool: Shape): [string, number][] => [
    [`${nameOf(tool)}.untrustedOutput`, Number(tool.at('untrustedOutput').value === true)],
    [`${nameOf(tool)}.forbidden`, Number(tool.at('constraints').at('forbidden').value === true)],
    ...tool
      .at('constraints')
      .at('onlyAfter')
      .texts()
      .map((first): [string, number] => [`${nameOf(tool)}.onlyAfter.${first}`, 1]),
  ];
  return [...counted('guardrails'), ...counted('humanOversight'), ...agent.at('tools').items().flatMap(ofTool)];
}

/** The agents that this one hands work to: along a pipeline's edges, or else all that it is composed with. */
function delegationOf(name: string, composition: Shape): readonly string[] {
  if (composition.at('type').value !== 'pipeline') {
    const nodes = composition.at('nodes').texts();
    return nodes.includes(name) ? nodes.filter((node) => node !== name) : [];
  }
  const edges = composition.at('edges').items();
  return edges.filter((edge) => edge.at('from').value === name).map((edge) => edge.at('to').text());
}

/** What an agent of an Agents.KT manifest says, beside its tools' policies, in our terms. */
export function extrasOf(agent: Shape, root: Shape): AgentTerms {
  const endpoint = ['provider', 'baseUrl', 'host', 'port'].map((key) => agent.at('provider').at(key).value);
  const provider = endpoint.filter((part) => typeof part === 'string' || typeof part === 'number').join(' ') || null;
  const perTool = agent
    .at('tools')
    .items()
    .map((tool) => [`${nameOf(tool)}.maxInvocations`, tool.at('constraints').at('maxInvocations')] as const);
  const limits = [...agent.at('budget').entries(), ...perTool].filter(([, limit]) => !limit.isAbsent);
  return {
    model: provider,
    provider,
    limits: new Map(limits.map(([name, limit]) => [name, limit.number()])),
    delegation: delegationOf(nameOf(agent), root.at('composition')),
    grants: grantsOf(agent, root),
    guards: new Map(guardsOf(agent)),
  };
}
