// Whether the hook is live for a host.
import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { loadDeclaration } from '../../../agents/index.ts';
import { clip, messageOf } from '../../../core/index.ts';
import { readText } from '../../../disk/index.ts';
import { formatTime } from '../../../operator/index.ts';
import type { Declaration } from '../../../permissions/index.ts';
import { findSandbox, realPath } from '../../../tools/hosted/index.ts';
import { heardFile, ownCodeIn, type Setting } from '../setting.ts';
import { CODEX_RULES_FILE, codexRules, flagsOf, groupsFor, SETTINGS_FILES } from './entries.ts';
import { isAsWanted, ourHandlers, parseSettings } from './settings-file.ts';
import { SWITCHES } from './switches.ts';

export interface Finding {
  /** `off` means that calls are not judged, or that all are refused. */
  readonly level: 'ok' | 'waiting' | 'warning' | 'off';
  readonly text: string;
}

const all = (level: Finding['level'], texts: readonly string[]): Finding[] => texts.map((text) => ({ level, text }));

const READS = {
  claude: (path: string) => ({ tool_name: 'Read', tool_input: { file_path: path } }),
  codex: (path: string) => ({ tool_name: 'view_image', tool_input: { path } }),
  gemini: (path: string) => ({ tool_name: 'read_file', tool_input: { file_path: path } }),
};

/** Runs the installed line as the host would, for a read that every declaration denies. */
function tryHook({ host, project }: Setting, event: string, line: string): Finding {
  const members = { hook_event_name: event, session_id: `doctor-${randomUUID()}`, cwd: project.root };
  const input = JSON.stringify({ ...members, ...READS[host.name](join(project.root, '.agentrt/runs.db')) });
  const { status, stdout, stderr } = spawnSync('/bin/sh', ['-c', line], { cwd: project.root, input, encoding: 'utf8' });
  return status === 0 && stdout.includes('"agentrt: denied: ')
    ? { level: 'ok', text: 'the installed hook was sent a read of the database, and denied and recorded it' }
    : {
        level: 'off',
        text: `the installed hook fails, so every call is refused: ${clip(stderr.split('\n')[0] || stdout, 1000)}`,
      };
}

function lastHeard(setting: Setting, file: string): Finding {
  const heard = statSync(heardFile(setting), { throwIfNoEntry: false })?.mtime;
  return heard && heard >= statSync(file).mtime
    ? { level: 'ok', text: `${setting.host.title} last called it at ${formatTime(heard.toISOString())}` }
    : { level: 'waiting', text: `${setting.host.title} has not called it since its settings were written` };
}

function withoutSandbox(
  why: string,
  { permissions, file }: Declaration,
  title: string,
  ownSandboxOff?: string,
): string[] {
  const cost = `${title}'s sandbox knows nothing of the agent's permissions: such a command, and any code that the agent wrote for it, can read .env files and keys, and can write the database and so approve calls`;
  if (permissions.hostSandbox.length === 0) {
    return [
      `there is no sandbox here, as ${why}, so every command waits for approval. To run some unasked under ${title}'s own sandbox, add hostSandbox: ["npm test"] to permissions in ${file}. ${cost}`,
    ];
  }
  return [
    `there is no sandbox here, as ${why}, so ${permissions.hostSandbox.join(', ')} run unasked by permissions.hostSandbox. ${cost}`,
    ...(ownSandboxOff ? [`${title}'s own sandbox is off, so nothing confines those commands; ${ownSandboxOff}`] : []),
  ];
}

/** Undefined if the hook is not installed for this host. */
export async function examine(given: Omit<Setting, 'agent'>): Promise<Finding[] | undefined> {
  const { host, project } = given;
  const name = SETTINGS_FILES[host.name];
  const file = join(project.root, name);
  const settings = parseSettings(readText(file), name);
  const handlers = ourHandlers(settings);
  const flags = flagsOf(handlers[0]?.handler);
  if (!flags) return undefined;

  const setting = { ...given, agent: flags.agent };
  const wanted = groupsFor(setting, flags.holdSeconds);
  const isIntact =
    handlers.length === wanted.size &&
    handlers.every((placed) => isAsWanted(settings, placed, wanted)) &&
    (host.name !== 'codex' || readText(join(project.root, CODEX_RULES_FILE)) === codexRules(setting));
  // A line that we did not write is not run: it may have come with a clone.
  if (!isIntact) {
    const causes = 'it was edited, or the project, Node or agentrt has moved';
    return all('off', [
      `the hook in ${name} is not as install would write it (${causes}); run: agentrt-hook install ${host.name}`,
    ]);
  }
  let declaration: Declaration;
  try {
    ({ declaration } = loadDeclaration(project, flags.agent));
  } catch (error) {
    return all('off', [`every call is refused: ${messageOf(error)}`]);
  }

  const sandbox = await findSandbox(project.root);
  const { off, warnings, ownSandboxOff } = SWITCHES[host.name](realPath(project.root), handlers, 'bwrap' in sandbox);
  const before = [...wanted].filter(([event]) => host.moments[event] === 'before');
  const ownCode = ownCodeIn(setting).map(
    (path) =>
      `${path} holds the hook's own code, so the agent cannot write it; install agentrt outside the project if it must`,
  );
  return [
    ...before.map(([event, { hooks }]) => tryHook(setting, event, hooks[0].command)),
    ...('bwrap' in sandbox
      ? all('ok', [`commands run in the sandbox, under ${declaration.file}`])
      : all('warning', withoutSandbox(sandbox.missing, declaration, host.title, ownSandboxOff))),
    lastHeard(setting, file),
    ...all('warning', [...declaration.warnings, ...ownCode, ...warnings]),
    ...all('off', off),
  ];
}
