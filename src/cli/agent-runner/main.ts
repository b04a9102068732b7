#!/usr/bin/env node
import { existsSync } from 'node:fs';
import { AgentrtError, codeOf, sanitize } from '../../core/index.ts';
import { chooseModel } from '../../models/index.ts';
import { agentsIn, locateProject, nearestProject } from '../../project/index.ts';
import { openTransport } from '../../transport/index.ts';
import { answeredAbout, notify, parseArguments, runProgram, UsageError, type Help } from '../shared/index.ts';

const HELP: Help = {
  about: 'agent-runner keeps every agent in ./agents, or in AGENTS_DIR, online in one process.',
  usage: [['agent-runner', 'answer questions until it is stopped']],
  flags: [
    ['--model MODEL', 'use this model for all agents; overrides ASK_MODEL and AGENT.md'],
    ['--stuck-after SECONDS', 'begin a step again that takes this long; by default 600; 0 is never'],
    ['--lease SECONDS', 'how long it may freeze before others take over its runs; by default 30'],
    ['--transport URL', 'files, or a NATS server such as nats://host:4222; overrides ASK_TRANSPORT'],
  ],
  notes: [
    'On SIGTERM it finishes the questions under way, and on Ctrl-C it exits at once. Either way, and after a crash, ' +
      'the next start carries on with what is unanswered.',
  ],
  exitCodes: '0 stopped, 1 failed, 2 wrong usage',
};

async function main(argv: string[]): Promise<number> {
  const { flags, words } = parseArguments(argv, {
    model: 'text',
    'stuck-after': 'text',
    lease: 'text',
    transport: 'text',
  });
  if (answeredAbout(flags, HELP, words)) return 0;
  if (words.length > 0)
    throw new UsageError('agent-runner serves all agents and takes no names; for one, use "ask up AGENT"');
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
