import type { Document } from './document.ts';

export const BUCKETS = {
  capability_module: 'Capability modules',
  agent_definition: 'Identity',
  agent_manifest: 'Identity',
  instruction: 'Operating style',
  tool_manifest: 'Tools',
  prompt_template: 'Prompts and interfaces',
  protocol_manifest: 'Runtime and deployment',
  schema: 'Outputs and schemas',
  memory_policy: 'Memory',
  state_strategy: 'State',
  governance_policy: 'Guardrails and governance',
  evaluation: 'Evaluation and observability',
  iteration_record: 'Learning and iteration',
  unknown: 'Knowledge and resources',
} as const;

export type ArtifactType = keyof typeof BUCKETS;

export interface Kind {
  readonly type: ArtifactType;
  readonly hint: string | null;
}

const AGENT_FILES = new Map([
  ['agents.md', 'Codex'],
  ['claude.md', 'Claude'],
  ['gemini.md', 'Gemini'],
  ['agent.md', null],
]);

function typeOf(path: string, name: string, rootName: string, keys: Document['keys']): ArtifactType {
  const folders = path.split('/').slice(0, -1);
  const protocol = keys.get('protocol');

  if (name === 'skill.md') return 'capability_module';
  if (AGENT_FILES.has(name) || name.endsWith('.agent.md')) return 'agent_definition';
  if (name.endsWith('.prompt.md')) return 'prompt_template';
  if (name.endsWith('.instructions.md') || name.endsWith('.mdc')) return 'instruction';
  if (name.endsWith('.md')) {
    // The source folder counts here, so that cataloguing `.claude/agents` itself finds agents.
    const isDeclared = keys.has('name') || keys.has('description');
    const home = [rootName, ...folders].findLast((part) => part === 'commands' || (part === 'agents' && isDeclared));
    if (home) return home === 'agents' ? 'agent_definition' : 'prompt_template';
  }

  if (name === 'agent.yaml' || name === 'agent.yml') return 'agent_manifest';
  if (name === 'tools.yaml' || name === 'tools.yml' || folders.includes('tools')) return 'tool_manifest';
  if (name.includes('prompt') || folders.includes('prompts')) return 'prompt_template';
  if (name.includes('mcp') || folders.includes('mcp') || keys.has('mcpservers') || keys.has('mcp_servers')) {
    return 'protocol_manifest';
  }
  if (typeof protocol === 'string' && protocol.toLowerCase() === 'mcp') return 'protocol_manifest';
  if (name.endsWith('.schema.json') || keys.has('$schema') || folders.includes('schemas')) return 'schema';
  if (path.includes('memory')) return 'memory_policy';
  if (path.includes('state')) return 'state_strategy';
  if (/governance|guardrail/.test(path) || name.includes('policy')) return 'governance_policy';
  if (folders.includes('evals') || name.includes('rubric')) return 'evaluation';
  if (name === 'changelog.md' || folders.includes('releases')) return 'iteration_record';
  return 'unknown';
}

function hintOf(type: ArtifactType, path: string, name: string, keys: Document['keys']): string | null {
  switch (type) {
    case 'capability_module':
      return ['Claude', 'Codex'].find((framework) => path.includes(framework.toLowerCase())) ?? null;
    case 'agent_definition':
      return AGENT_FILES.get(name) ?? null;
    case 'protocol_manifest':
      return 'MCP';
    case 'agent_manifest':
    case 'tool_manifest':
    case 'unknown': {
      const named = ['framework', 'framework_hint', 'protocol'].map((key) => keys.get(key));
      return named.find((value): value is string => typeof value === 'string' && value !== '') ?? null;
    }
    default:
      return null;
  }
}

/** What a file is, from its path under the folder `rootName` and its keys. The first rule that matches wins. */
export function classify(sourcePath: string, rootName: string, keys: Document['keys']): Kind {
  const path = sourcePath.toLowerCase();
  const name = path.slice(path.lastIndexOf('/') + 1);
  const type = typeOf(path, name, rootName.toLowerCase(), keys);
  return { type, hint: hintOf(type, path, name, keys) };
}
