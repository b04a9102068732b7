// A coding CLI's shell line, as a call of `run_command`.
import { existsSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import { clip, isObject, MAX_TIMER_MS, type Json, type PolicyDecision, type ShellCommand } from '../../core/index.ts';
import { commandLine, Denial } from '../../permissions/index.ts';
import type { Scope } from '../builtin.ts';
import { judgeConfined, runAsGranted } from '../command/confined.ts';
import { findSandbox } from '../command/find-sandbox.ts';
import type { Command, CommandResult } from '../command/process.ts';
import { judgeUnconfined } from '../command/unconfined.ts';
import { entryAt, realPath } from '../files/real-path.ts';
import { projectPath, workspaceOf, type Workspace } from '../files/workspace.ts';
import { commandsIn } from '../shell/commands.ts';
import { chainIn, folderEntered, isPlain } from '../shell/plain.ts';

/** Linux takes 128 KiB in one argument. */
const MAX_LINE_BYTES = 120 * 1024;
const MAX_SUMMARY_CHARACTERS = 200;

export interface ShellArgs {
  readonly command: string;
  /** The folder that it starts in, from the project root. */
  readonly cwd: string;
}

/** Real and absolute. Throws a `Denial` unless it is a folder of the project. */
function folderAt(workspace: Workspace, spelled: string): string {
  const folder = join(workspace.root, projectPath(workspace, spelled));
  if (!entryAt(folder)?.isDirectory()) throw new Denial(`${clip(spelled, 200)} is not a folder`);
  return folder;
}

/** The commands of a line that runs outside the sandbox, without a first `cd`, and the folder that they run in. */
function stepsOf({ command, cwd }: ShellArgs, workspace: Workspace): { steps: string[][]; folder: string } {
  const entered = folderEntered(command);
  const folder = folderAt(workspace, resolve(workspace.root, cwd, entered ?? '.'));
  return { steps: chainIn(command)?.slice(entered === undefined ? 0 : 1) ?? [], folder };
}

const summaryOf = (verb: string, { command, cwd }: ShellArgs): string =>
  `${verb}${cwd === '.' ? '' : ` in ${cwd}`}${verb === 'run' && cwd === '.' ? '' : ':'} ${clip(command.replace(/\s+/g, ' '), MAX_SUMMARY_CHARACTERS)}`;

/** Nothing else may leave the sandbox in the company of an unconfined command. */
function judgeOutside(args: ShellArgs, named: ShellCommand, workspace: Workspace): PolicyDecision {
  const { root, rules } = workspace;
  const { steps, folder } = stepsOf(args, workspace);
  if (steps.length === 0 || !steps.every((argv) => rules.unconfined(argv))) {
    throw new Denial(
      `${clip(commandLine(named), 100)} runs outside the sandbox, by ${rules.unconfined(named)}, so send it by itself, or joined by && to others that do, with no variables, wildcards, pipes, wrappers or redirections`,
    );
  }
  const verdicts = steps.map((argv) => judgeUnconfined(argv, rules.unconfined(argv) ?? '', root, folder));
  return {
    outcome: 'require_approval',
    reason: [...new Set(verdicts.map(({ reason }) => reason))].join('; '),
    kind: 'command',
    capability: { sandboxed: false, unconfined: true, folder, steps: verdicts.map(({ capability }) => capability) },
    presentation: {
      summary: summaryOf('run outside the sandbox', args),
      warnings: [...new Set(verdicts.flatMap(({ presentation }) => presentation.warnings ?? []))],
    },
    commands: steps,
  };
}

/** Whether a word may name a file that the agent has no business with. A host's sandbox would let it be read. */
function namesClosedFile({ root, rules, protection }: Workspace, cwd: string, word: string): boolean {
  return [word, word.replace(/^[^=]*=/, '')].some((spelled) => {
    const path = resolve(root, cwd, spelled);
    if (!existsSync(path)) return false;
    const real = realPath(path);
    const inside = real === root ? '' : real.startsWith(`${root}/`) ? real.slice(root.length + 1) : undefined;
    if (inside === undefined || protection.closed(real, 'write')) return true;
    return inside !== '' && rules.readable.match(inside) === undefined && !entryAt(real)?.isDirectory();
  });
}

/** The rules under which the host may run a line itself, if they cover all of it. */
function hostSandboxRule(args: ShellArgs, commands: readonly ShellCommand[], workspace: Workspace): string | undefined {
  const rules = commands.map((argv) => workspace.rules.hostSandbox(argv));
  if (rules.includes(undefined) || !isPlain(args.command)) return undefined;
  const folder = join(args.cwd, folderEntered(args.command) ?? '.');
  const isClosed = (word: string | null): boolean =>
    [args.cwd, folder].some((cwd) => namesClosedFile(workspace, cwd, word ?? ''));
  return commands.some((argv) => argv.slice(1).some(isClosed)) ? undefined : [...new Set(rules)].join(', ');
}

export async function judgeLine(args: ShellArgs, scope: Scope): Promise<PolicyDecision> {
  const { command, cwd } = args;
  if (command.includes('\0')) throw new Denial('a command cannot hold a NUL character');
  if (Buffer.byteLength(command) > MAX_LINE_BYTES) throw new Denial('the command is over 120 KiB; put it in a file');
  const workspace = workspaceOf(scope);
  folderAt(workspace, cwd);
  const commands = commandsIn(command);
  const leaving = commands.find((argv) => scope.rules.unconfined(argv));
  if (leaving) return judgeOutside(args, leaving, workspace);

  const rule = [...new Set(commands.map((argv) => scope.rules.exec(argv)))].join(', ');
  const confined = { ...(await judgeConfined({ what: {}, summary: summaryOf('run', args), rule }, scope)), commands };
  const byHost = confined.outcome !== 'allow' && hostSandboxRule(args, commands, workspace);
  if (!byHost) return confined;
  const warnings = ["it runs under the coding CLI's own sandbox, if that is on, and not under the agent's permissions"];
  return {
    ...confined,
    outcome: 'allow',
    reason: byHost,
    capability: { sandboxed: false, byHost: true },
    presentation: { summary: confined.presentation.summary, warnings },
  };
}

/** Whether a line would run in a sandbox with no way out: ours without a network, or else the host's. */
export async function isContained({ command }: ShellArgs, { root, rules, declaration }: Scope): Promise<boolean> {
  const commands = Buffer.byteLength(command) > MAX_LINE_BYTES ? [] : commandsIn(command);
  if (commands.some((argv) => rules.unconfined(argv))) return false;
  if ('missing' in (await findSandbox(root))) return commands.every((argv) => rules.hostSandbox(argv));
  return declaration.permissions.network.length === 0;
}

/** Whether a command with this capability is left for the host to run as it is. */
export const isLeftToHost = (capability: Json): boolean => isObject(capability) && capability['byHost'] === true;

/** The folder of the project, if any, that a shell which ran this line would be in afterwards. */
export function lastingFolder({ command, cwd }: ShellArgs, scope: Scope): string | undefined {
  const entered = folderEntered(command);
  if (entered === undefined) return undefined;
  try {
    return folderAt(workspaceOf(scope), isAbsolute(entered) ? entered : join(cwd, entered));
  } catch {
    return undefined; // The line itself will say what is wrong.
  }
}

/** Runs a permitted line. `startedIn` is where the host started it, for a host that does not tell the hook. */
export async function runLine(
  args: ShellArgs,
  scope: Scope,
  {
    capability,
    startedIn,
    ...control
  }: { capability: Json; startedIn: string | undefined } & Pick<Command, 'signal' | 'onOutput'>,
): Promise<CommandResult> {
  const workspace = workspaceOf(scope);
  const judgedIn = folderAt(workspace, args.cwd);
  const cwd = startedIn === undefined ? judgedIn : folderAt(workspace, startedIn);
  const granted = isObject(capability) ? capability : {};
  if (granted['sandboxed'] !== true && cwd !== judgedIn) {
    throw new Denial(`it was approved to start in ${judgedIn}; give no working folder, and begin the line with cd`);
  }
  const run = (argv: readonly string[], folder: string): Promise<CommandResult> =>
    runAsGranted({ argv, cwd: folder, timeoutMs: MAX_TIMER_MS, ...control }, scope, capability);
  if (!granted['unconfined'])
    return run([existsSync('/bin/bash') ? '/bin/bash' : 'bash', '-c', '--', args.command], cwd);

  const { steps, folder } = stepsOf(args, workspace);
  if (folder !== granted['folder']) throw new Denial('its folder has changed since it was approved');
  const [first = [], ...rest] = steps;
  let result = await run(first, folder);
  for (const argv of rest) {
    if (result.exit_code !== 0) break;
    const { stdout, stderr } = result;
    // What the earlier ones did stands, so a program that does not start is a result, as it is in a shell.
    const next = await run(argv, folder).catch((error: unknown) => {
      if (!(error instanceof Denial)) throw error;
      return { ...result, exit_code: 127, stdout: '', stderr: '', warnings: [error.message] };
    });
    result = { ...next, stdout: stdout + next.stdout, stderr: stderr + next.stderr };
  }
  return result;
}
