// What the hook adds to a host's settings.
import { delimiter, join } from 'node:path';
import { isObject, shellWord } from '../../../core/index.ts';
import { isProgram, isWithin } from '../../../disk/index.ts';
import { commandLine } from '../../../permissions/index.ts';
import type { HostName } from '../hosts/index.ts';
import { runnerWords, type Setting } from '../setting.ts';

/** Only Claude Code has a file for one machine. */
export const SETTINGS_FILES: Record<HostName, string> = {
  claude: '.claude/settings.local.json',
  codex: '.codex/hooks.json',
  gemini: '.gemini/settings.json',
};
export const CODEX_RULES_FILE = '.codex/rules/agentrt.rules';

export const filesWrittenFor = (host: HostName): string[] => [
  SETTINGS_FILES[host],
  ...(host === 'codex' ? [CODEX_RULES_FILE] : []),
];

/** How long the hook has beyond its hold before it is killed, and then how much longer the host waits. */
const GRACE_SECONDS = 30;

/** A program that kills what it runs after a time, even if that is stuck. macOS has no `timeout`, but has Perl. */
function timeLimit({ project }: Setting, seconds: number): string[] {
  const folders = ['/usr/bin', '/bin', ...(process.env['PATH'] ?? '').split(delimiter)];
  const find = (name: string): string | undefined =>
    folders
      .map((folder) => join(folder, name))
      .find((path) => path.startsWith('/') && !isWithin(project.root, path) && isProgram(path));
  const [timeout, perl] = [find('timeout'), find('perl')];
  if (timeout) return [timeout, '-s', 'KILL', String(seconds)];
  if (perl) return [perl, '-e', 'alarm shift; exec @ARGV; exit 2', String(seconds)];
  throw new Error('the hook needs timeout or perl, to refuse a call if it hangs; install one of them');
}

/** The variables are set here, since a project's `.env` can reach the hook. A database's URL may hold a password. */
function hookLine(setting: Setting, holdSeconds: number): string {
  const { project, program, host, agent } = setting;
  const variables = {
    AGENTS_DIR: project.agentsDir,
    ...(!project.db.includes('://') && { AGENTRT_DB: project.db }),
    NODE_OPTIONS: '',
  };
  const words = [
    ...timeLimit(setting, holdSeconds + GRACE_SECONDS),
    ...program,
    host.name,
    '--agent',
    agent,
    '--hold',
    String(holdSeconds),
  ];
  const assignments = Object.entries(variables).map(([name, value]) => `${name}=${shellWord(value)}`);
  return `${assignments.join(' ')} ${commandLine(words)} --parent $PPID --parent $$`;
}

export interface Group {
  readonly hooks: readonly [{ readonly command: string }];
}

/** Our group of handlers for each of the host's events. */
export function groupsFor(setting: Setting, holdSeconds: number): Map<string, Group> {
  const { host } = setting;
  const line = hookLine(setting, holdSeconds);
  const seconds = holdSeconds + 2 * GRACE_SECONDS;
  // Hosts run the tool when a hook fails in any other way than this.
  const before = {
    type: 'command',
    command: `${line} || { echo 'agentrt-hook failed, so this call did not run' >&2; exit 2; }`,
    ...(host.name === 'gemini'
      ? { name: 'agentrt', timeout: seconds * 1000 }
      : { timeout: seconds, onFailure: 'block', statusMessage: 'agentrt: if this stays, the call waits in the inbox' }),
  };
  const other = { type: 'command', command: `${line} || exit 1` };
  return new Map(
    Object.entries(host.moments).map(([event, moment]) => [event, { hooks: [moment === 'before' ? before : other] }]),
  );
}

/** The flags of a handler that is ours. */
export function flagsOf(handler: unknown): { agent: string; holdSeconds: number } | undefined {
  const command = isObject(handler) && typeof handler['command'] === 'string' ? handler['command'] : '';
  const [, agent, hold] = / --agent ([\w.-]+) --hold (\d+) --parent \$PPID /.exec(command) ?? [];
  return agent === undefined ? undefined : { agent, holdSeconds: Number(hold) };
}

/** Our sandbox cannot start within Codex's. This lets the one program that builds it out, and nothing else. */
export const codexRules = (setting: Setting): string =>
  `# Written by agentrt-hook. This program runs a command only with a permit, and in agentrt's own sandbox.\nprefix_rule(pattern=${JSON.stringify(runnerWords(setting))}, decision="allow")\n`;
