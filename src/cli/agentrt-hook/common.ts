import { UsageError } from '../shared/index.ts';

export const DEFAULT_AGENT = 'coder';
const DEFAULT_HOLD_SECONDS = 3600;
const MAX_HOLD_SECONDS = 6 * 86_400;

export function holdSecondsOf(given = DEFAULT_HOLD_SECONDS): number {
  if (given > MAX_HOLD_SECONDS)
    throw new UsageError(`--hold takes at most ${MAX_HOLD_SECONDS} seconds, which is 6 days`);
  return given;
}

export const HELP = `agentrt-hook puts a coding CLI's own tools behind the gate. HOST is claude, codex or gemini.

Usage, in the project's folder:
  agentrt-hook install HOST [--agent NAME] [--hold SECONDS]   Add the hook to the project's settings for HOST
  agentrt-hook uninstall [HOST]                               Take it out again
  agentrt-hook doctor [HOST]                                  Try the hook, and name what turns it off
  agentrt-hook HOST [--agent NAME] [--hold SECONDS]           What HOST runs, with its event on stdin

  --agent NAME     The declaration is agents/NAME/AGENT.md. ${DEFAULT_AGENT} by default.
  --hold SECONDS   How long a call waits for a decision. ${DEFAULT_HOLD_SECONDS} by default.

Runs go to .agentrt/runs.db, or AGENTRT_DB. doctor exits 1 if the hook is not live.`;
