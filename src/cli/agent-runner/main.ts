#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { AgentrtError, codeOf, sanitize } from '../../core/index.ts';
import { chooseModel } from '../../models/index.ts';
import { agentsIn, locateProject, nearestProject } from '../../project/index.ts';
import { openTransport } from '../../transport/index.ts';
import { answeredAbout, notify, parseArguments, runProgram, UsageError } from '../shared/index.ts';

const HELP = `Keep every agent in ./agents (or AGENTS_DIR) online, in one process.

Usage: agent-runner [flags]

  --model <model>           use this model for all agents, over ASK_MODEL and AGENT.md
  --stuck-after <seconds>   begin a step again that takes this long (600; 0 is never)
  --transport <url>         files, or a NATS server: nats://host:4222; overrides ASK_TRANSPORT
  --lease <seconds>         how long a frozen runner keeps its runs from the others (30)

SIGTERM finishes the questions under way and then exits. SIGINT exits at once.
Either way, and after a crash, the next start carries on with what is unanswered.

Exit codes: 0 stopped, 1 error, 2 usage.`;

async function main(argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, {
    model: 'text',
    'stuck-after': 'text',
    lease: 'text',
    transport: 'text',
  });
  if (answeredAbout(flags, HELP)) return 0;
  if (words.length > 0)
    throw new UsageError('agent-runner serves all agents and takes no names; for one, use "ask up <agent>"');
  const project = existsSync('agents') ? locateProject() : nearestProject();
  if (!existsSync(project.agentsDir)) {
    throw new AgentrtError(
      'no_agents',
      `there is no folder ${project.agentsDir}; make a team with "ask init", or set AGENTS_DIR`,
    );
  }
  if (flags.model !== undefined) chooseModel(flags.model, project.root, process.env);
  if (agentsIn(project.agentsDir).length === 0)
    notify(sanitize(`waiting for an agent to appear in ${project.agentsDir}`));

  const [{ serveTeam }, { runServer }] = await Promise.all([
    import('../../agents/index.ts'),
    import('../shared/server.ts'),
  ]);
  const transport = await openTransport(project, flags.transport);
  try {
    // A server that cannot be reached is an error now. Later it is an outage, and is waited out.
    await transport.agents();
    await runServer({ project, transport, flags }, serveTeam);
  } finally {
    await transport.close();
  }
  return 0;
}

const exitCodeFor = (error: unknown): number => (['usage', 'invalid_model'].includes(codeOf(error) ?? '') ? 2 : 1);

void runProgram({ name: 'agent-runner', main, exitCodeFor });
