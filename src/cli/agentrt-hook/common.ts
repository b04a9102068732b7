import { UsageError, type Help } from '../shared/index.ts';

export const DEFAULT_AGENT = 'coder';
const DEFAULT_HOLD_SECONDS = 3600;
const MAX_HOLD_SECONDS = 6 * 86_400;

export function holdSecondsOf(given = DEFAULT_HOLD_SECONDS): number {
  if (given > MAX_HOLD_SECONDS)
    throw new UsageError(`--hold takes at most ${MAX_HOLD_SECONDS} seconds, which is 6 days`);
  return given;
}

export const HELP: Help = {
  about: "agentrt-hook puts a coding CLI's tools behind the gate. CLI is claude, codex or gemini.",
  usage: [
    ['agentrt-hook install CLI', "add the hook to this project's settings for that CLI"],
    ['agentrt-hook uninstall [CLI]', 'take it out again'],
    ['agentrt-hook doctor [CLI]', 'try the hook, and name what turns it off'],
    ['agentrt-hook CLI', 'what the CLI itself runs, with its event on stdin'],
  ],
  flags: [
    ['--agent NAME', `agents/NAME/AGENT.md says what it may do; by default ${DEFAULT_AGENT}`],
    ['--hold SECONDS', `how long a call waits for a decision; by default ${DEFAULT_HOLD_SECONDS}`],
  ],
  notes: ["Run it in the project's folder. The database is AGENTRT_DB, or else .agentrt/runs.db."],
  exitCodes: '0 done, 1 failed or the hook is off, 2 wrong usage',
};
