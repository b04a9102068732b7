import { hashOf } from '../../core/index.ts';
import { approvalModeOf } from '../../mcp/index.ts';
import { manifestTool, type Declaration, type ManifestAgent } from '../../permissions/index.ts';
import { toolWithSchema } from '../../runtime/index.ts';
import { moduleToolNames } from '../table.ts';
import { ANY_OBJECT, declaredRules, moduleHashes, serverToolRules, serverToolsOf, unlistedTool } from './declared.ts';

/** The manifest of an agent's modules and MCP servers. It runs nothing, so that CI can check a change which it does not trust. */
export function ownManifest(declaration: Declaration, root: string): Pick<ManifestAgent, 'tools' | 'outside'> {
  const modules = moduleHashes(declaration, root);
  const served = serverToolsOf(declaration, root);

  // Only the code knows the effect of a module's tool, so each is listed as a change. The hashes stand for the rest.
  const moduleEntries = moduleToolNames(declaration).map((name) => {
    const described = { name, description: "A tool of the agent's modules", effect: 'remote_mutation' } as const;
    const { definition } = toolWithSchema({ ...described, revision: hashOf(modules) }, ANY_OBJECT);
    return manifestTool(definition, { enforced: false, mode: 'required', rules: declaredRules(declaration, name) });
  });
  const serverEntries = served.map((each) => {
    return manifestTool(unlistedTool(each).definition, {
      enforced: false,
      mode: approvalModeOf(each.tool),
      rules: serverToolRules(declaration, each),
    });
  });
  const servers = Object.fromEntries(served.map(({ server }) => [server.name, hashOf(server.target)]));
  return { tools: [...moduleEntries, ...serverEntries], outside: { modules, servers } };
}
