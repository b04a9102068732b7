import type { Help } from '../shared/index.ts';

export const HELP: Help = {
  about: 'ask puts questions to the agents in ./agents, or in the nearest such folder above, or in AGENTS_DIR.',
  usage: [
    ['ask AGENT "QUESTION"', 'ask, and print ANSWER, RATIONALE and REFS'],
    ['ask AGENT ["TEXT"] -', 'read the question from stdin, or add stdin to it'],
    ['ask wait AGENT ID', 'collect an answer after --async or a time-out'],
    ['ask undo RUN', 'put back the files that a run changed'],
  ],
  groups: {
    'Set up': [
      ['ask init', 'make a starter team that fits this project'],
      ['ask import FILE...', 'make agents of Claude Code or Copilot agent files, or of skills'],
      ['ask doctor [AGENT]', 'check each AGENT.md and its model settings'],
      ['ask up AGENT', 'keep an agent online; agent-runner keeps them all'],
      ['ask down AGENT', 'let it finish its work and go offline'],
      ['ask forget AGENT', 'on NATS: drop it from the list, and untie it from its database'],
    ],
    Read: [
      ['ask who', 'list the agents'],
      ['ask where [AGENT]', 'print its folder'],
      ['ask status [AGENT]', 'say whether it is online, and what waits'],
      ['ask peek AGENT', 'list its unanswered questions'],
      ['ask log AGENT', 'print its memory log'],
      ['ask tail [AGENT]', 'follow the messages'],
    ],
  },
  flags: [
    ['--json', 'print JSON'],
    ['--async', "print the question's id, and do not wait"],
    ['--thread NAME', 'carry on the conversation of that name'],
    ['--timeout SECONDS', 'how long to wait; by default 120, or no limit at a terminal; 0 is no limit'],
    [
      '--model MODEL',
      'builtin, claude[:NAME], anthropic:NAME, google:NAME, openai:NAME, ollama:NAME, llm:NAME or cmd:COMMAND; ' +
        'overrides ASK_MODEL and AGENT.md',
    ],
    ['--probe', 'doctor: make one small real call, with a tool, to each model'],
    ['--lines N', 'tail: begin with the last N messages; by default 10'],
    ['--no-follow', 'tail: stop after those'],
    ['--stuck-after SECONDS', 'up: begin a step again that takes this long; by default 600'],
    ['--lease SECONDS', 'up: how long it may freeze before others take over its runs; by default 30'],
    ['--transport URL', 'files, or a NATS server such as nats://host:4222; overrides ASK_TRANSPORT'],
  ],
  exitCodes: '0 answered, 1 could not answer, 2 agent not available, 3 timed out, 4 internal error, 64 wrong usage',
};
