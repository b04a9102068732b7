import { dirname } from 'node:path';
import { AgentrtError, clip, closest } from '../../core/index.ts';
import { agentsIn, hasTeam, locateProject, nearestProject, type Project } from '../../project/index.ts';
import { openTransport, type Transport } from '../../transport/index.ts';
import { UsageError, type Flags } from '../shared/index.ts';

export const EXIT = { answered: 0, noAnswer: 1, unavailable: 2, timedOut: 3, internal: 4, usage: 64 } as const;

export const FLAGS = {
  json: 'switch',
  async: 'switch',
  timeout: 'text',
  model: 'text',
  lines: 'count',
  'no-follow': 'switch',
  'stuck-after': 'text',
  lease: 'text',
  transport: 'text',
  probe: 'switch',
  thread: 'text',
} as const;

export const COMMANDS = {
  wait: { operands: 'AGENT ID', flags: 'json timeout model' },
  up: { operands: 'AGENT', flags: 'model stuck-after lease' },
  down: { operands: 'AGENT', flags: 'timeout' },
  forget: { operands: 'AGENT', flags: '' },
  who: { operands: '', flags: 'json' },
  where: { operands: '[AGENT]', flags: 'json' },
  status: { operands: '[AGENT]', flags: 'json' },
  log: { operands: 'AGENT', flags: '' },
  peek: { operands: 'AGENT', flags: 'json' },
  tail: { operands: '[AGENT]', flags: 'json lines no-follow' },
  undo: { operands: 'RUN', flags: 'json timeout' },
  import: { operands: 'FILE...', flags: 'model' },
  init: { operands: '', flags: '' },
  doctor: { operands: '[AGENT]', flags: 'model probe timeout' },
} as const;

/** The commands that yield their name to an agent that has it. */
export const YIELDING: readonly string[] = ['undo', 'import'];

/** What every command of `ask` works with. */
export interface Invocation {
  readonly project: Project;
  readonly transport: Transport;
  readonly flags: Flags<typeof FLAGS>;
}

/** With `isHere`, the project is the working folder even if there is one above it. */
export async function openInvocation(flags: Invocation['flags'], { isHere = false } = {}): Promise<Invocation> {
  if (flags.model?.trim() === '') throw new UsageError('--model needs a value');
  const project = isHere ? locateProject() : nearestProject();
  return { project, transport: await openTransport(project, flags.transport), flags };
}

/** A folder above with a team that `nearestProject` passed over, as it is another user's or beyond this repository. */
function teamAbove(folder: string): string | undefined {
  const parent = dirname(folder);
  if (parent === folder) return undefined;
  return hasTeam(parent) ? parent : teamAbove(parent);
}

export function noAgentsHint({ project, transport: { network } }: Invocation): string {
  if (network) return `no agent has come online at ${network.location}; start agent-runner with the same transport`;
  const above = teamAbove(project.root);
  const wayOut = above ? `run ask in ${above}, which has a team` : 'make a team with "ask init"';
  return `there are no agents in ${project.agentsDir}; ${wayOut}, or set AGENTS_DIR`;
}

/**
 * Whether `ask` may serve an offline agent itself. On a network that needs the agent's folder and a shared database.
 */
export const mayServe = ({ project, transport }: Invocation, agent: string): boolean =>
  !transport.network || (project.db.includes('://') && agentsIn(project.agentsDir).includes(agent));

/** Throws `unknown_agent` unless `name` is one. Only a name that passed goes into a path. */
export async function requireAgent(invocation: Invocation, name: string): Promise<void> {
  const agents = await invocation.transport.agents();
  if (agents.includes(name)) return;
  const command = closest(name, Object.keys(COMMANDS));
  const guess = closest(name, agents) ?? (command && `"ask ${command}"`);
  const known = agents.length > 0 ? `the agents are ${clip(agents.join(', '), 200)}` : noAgentsHint(invocation);
  throw new AgentrtError(
    'unknown_agent',
    `there is no agent "${clip(name, 60)}"; ${guess ? `did you mean ${guess}?` : known}`,
  );
}
