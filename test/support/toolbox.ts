import { join } from 'node:path';
import { readDeclaration } from '../../src/agents/team.ts';
import { toolboxFor } from '../../src/tools/index.ts';
import { scratch } from './scratch.ts';

/** A project with one agent, `me`, whose tools are called as the gate would call them, with every approval given. */
export function agentWith(frontMatter: string, files: Record<string, string | Uint8Array> = {}, options = {}) {
  const root = scratch({ 'agents/me/AGENT.md': `---\n${frontMatter}\n---\nRole.`, ...files });
  const agentsDir = join(root, 'agents');
  const declaration = readDeclaration(agentsDir, 'me');
  const { tools, policy } = toolboxFor({
    declaration,
    root,
    agentsDir,
    db: join(root, 'data/runs.db'),
    ...options,
  });

  async function prepare(name: string, raw: object) {
    const tool = tools.find((candidate) => candidate.name === name);
    const parsed = await tool.parse(raw);
    if ('problem' in parsed) throw new Error(parsed.problem);
    const verdict = await policy({ tool: tool.definition, args: parsed.args, context: null }, undefined);
    const execute = async (signal = new AbortController().signal) => {
      if (verdict.outcome === 'deny') throw new Error(`denied: ${verdict.reason}`);
      const capability = verdict.capability ?? null;
      return tool.code.execute(parsed.args, { signal, capability, idempotencyKey: 'key', runId: 'run', context: null });
    };
    return { verdict, execute };
  }
  return {
    root,
    tools,
    policy,
    prepare,
    judge: async (name: string, args: object) => (await prepare(name, args)).verdict,
    call: async (name: string, args: object) => (await prepare(name, args)).execute(),
  };
}
