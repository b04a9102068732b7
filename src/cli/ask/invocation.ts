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
  wait: { operands: '<agent> <id>', flags: 'json timeout model' },
  up: { operands: '<agent>', flags: 'model stuck-after lease' },
  down: { operands: '<agent>', flags: 'timeout' },
  forget: { operands: '<agent>', flags: '' },
  who: { operands: '', flags: 'json' },
  where: { operands: '[agent]', flags: 'json' },
  status: { operands: '[agent]', flags: 'json' },
  log: { operands: '<agent>', flags: '' },
  peek: { operands: '<agent>', flags: 'json' },
  tail: { operands: '[agent]', flags: 'json lines no-follow' },
  undo: { operands: '<run>', flags: 'json timeout' },
  import: { operands: '<file>...', flags: 'model' },
  init: { operands: '', flags: '' },
  doctor: { operands: '[agent]', flags: 'model probe timeout' },
} as const;

/** The commands that yield their name to an agent that has it. */
export const YIELDING: readonly string[] = ['undo', 'import'];

export const HELP = `Talk to the agents in ./agents, or in the nearest such folder above, or in AGENTS_DIR.

Usage:
  ask <agent> "<question>"   ask, and print ANSWER, RATIONALE and REFS
  ask <agent> ["<text>"] -   stdin is the question, or is added to it
  ask wait <agent> <id>      collect an answer after --async or a time-out
  ask undo <run>             put back the files that a run changed

  ask init                   make a starter team that fits this project
  ask import <file>...       make agents of Claude Code or Copilot agent files, or of skills
  ask doctor [agent]         check definitions and model settings
  ask up <agent>             keep an agent online (agent-runner keeps them all)
  ask down <agent>           let it finish its work and go offline
  ask forget <agent>         on NATS: drop it from the list, and untie it from its database

  ask who                    list the agents
  ask where [agent]          print its folder
  ask status [agent]         online or not, its inbox, and what waits for approval
  ask peek <agent>           its unanswered questions
  ask log <agent>            its memory log
  ask tail [agent]           follow the messages

Flags:
  --json                     print JSON
  --async                    print the message id, and do not wait
  --thread <name>            carry on the conversation of that name, with its earlier steps
  --timeout <seconds>        120, or none at a terminal; 0 is none
  --model <model>            builtin, claude[:model], anthropic:<model>, google:<model>, openai:<model>,
                             ollama:<model>, llm:<model> or cmd:<command line>; overrides ASK_MODEL and AGENT.md
  --probe                    doctor: make one small real call, with a tool, to each model
  --lines <n>, --no-follow   tail: begin with the last n messages (10); stop after them
  --stuck-after <seconds>    up: begin a step again that takes this long (600)
  --lease <seconds>          up: how long its runs wait for it if it freezes (30)
  --transport <url>          files, or a NATS server: nats://host:4222; overrides ASK_TRANSPORT

Exit codes: 0 answered, 1 could not answer, 2 agent not available, 3 timed out, 4 internal error, 64 usage.`;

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
