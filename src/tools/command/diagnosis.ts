// What `ask doctor` says of an agent's commands.
import { existsSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { clip, messageOf } from '../../core/index.ts';
import { readText } from '../../disk/index.ts';
import { prefixWords, rulesOf } from '../../permissions/index.ts';
import type { ToolboxOptions } from '../builtin.ts';
import { workspaceOf, type Workspace } from '../files/workspace.ts';
import { checkoutOf, gitIn, recordsOf } from '../git/program.ts';
import { emptiedHint, monorepoHints, toolchainHints } from './hints.ts';
import { commandPath, programsNamed } from './paths.ts';
import { reachOf, unenforceableGlobs } from './reach.ts';
import { findSandbox } from './find-sandbox.ts';
import { runSandboxed } from './sandbox.ts';
import { outsideOf } from './system.ts';

const TRIAL_TIMEOUT_MS = 10_000;
/** A shell's exit codes for a program that it could not start. */
const NOT_STARTED = [126, 127];

/** Starts a command in a sandbox where it can write and reach nothing, and says why if it does not get going. */
async function trial(bwrap: string, options: ToolboxOptions, workspace: Workspace, words: string[]): Promise<string[]> {
  const { permissions } = options.declaration;
  const harmless = { ...permissions, read: reachOf(permissions).read, write: [], scratch: [], network: [] };
  const [program = '', flag, module] = words;
  const isModule = /python[\d.]*$/.test(program) && flag === '-m' && /^[\w.]+$/.test(module ?? '');
  const finds = `import importlib.util as u, sys; sys.exit(None if u.find_spec("${module}") else "no module ${module}")`;
  const argv = isModule ? [program, '-c', finds] : [program, '--version'];
  const folder = mkdtempSync(join(tmpdir(), 'agentrt-command-'));
  const cannotRun = (cause: string): string[] => [
    `"${words.join(' ')}" cannot run in the sandbox: ${clip(cause.trim(), 300)}`,
  ];
  try {
    const command = { argv, folder, timeoutMs: TRIAL_TIMEOUT_MS, signal: new AbortController().signal };
    const declaration = { ...options.declaration, permissions: harmless };
    const { exit_code: code, stderr } = await runSandboxed(bwrap, workspace, declaration, command);
    return code && (isModule || NOT_STARTED.includes(code)) ? cannotRun(stderr) : [];
  } catch (error) {
    return cannotRun(messageOf(error));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** The `.env*` files that git tracks, and that commands would see as empty. */
async function trackedEnvFiles(root: string): Promise<string[]> {
  if (!checkoutOf(root)) return [];
  try {
    return recordsOf(await gitIn(root, root)(['ls-files', '-z'])).filter((path) => /(^|\/)\.env[^/]*$/i.test(path));
  } catch {
    return [];
  }
}

/** Cargo writes its lock file and `target` at the top of its workspace. */
function cargoWarnings(root: string): string[] {
  if (!existsSync(join(root, 'Cargo.toml')) || existsSync(join(root, 'Cargo.lock'))) return [];
  for (let above = dirname(root); above !== dirname(above); above = dirname(above)) {
    if (/^\[workspace/m.test(readText(join(above, 'Cargo.toml')))) {
      return [`cargo cannot build in the sandbox, as its workspace is outside the project; run ask init in ${above}`];
    }
  }
  return ['cargo cannot make Cargo.lock in the sandbox; run cargo fetch once'];
}

export async function diagnoseCommands(options: ToolboxOptions): Promise<string[]> {
  const { declaration } = options;
  const { exec, toolchains } = declaration.permissions;
  const sandbox = await findSandbox(options.root);
  if ('missing' in sandbox)
    return [`there is no sandbox, as ${sandbox.missing}, so every command will wait for approval`];
  const workspace = workspaceOf({ ...options, rules: rulesOf(declaration) });
  const { root, rules } = workspace;
  const outside = outsideOf(workspace, toolchains, []);
  const shown = { root, declaration, has: outside.has };

  const commands = exec.map(prefixWords).filter((words) => words.length > 0);
  const warnings = [...unenforceableGlobs(declaration), ...outside.warnings];
  for (const [program = '', words] of new Map(commands.toReversed().map((one) => [one[0], one]))) {
    const isThere = programsNamed(program, root, commandPath()).length > 0;
    const hints = isThere
      ? toolchainHints(shown, program)
      : [`"${words.join(' ')}" cannot run, as there is no program ${program}`];
    warnings.push(...(hints.length > 0 ? hints : await trial(sandbox.bwrap, options, workspace, words)));
  }
  if (exec.includes('*') || commands.some(([program]) => program === 'git')) warnings.push(...monorepoHints(shown));
  if (commands.some(([program]) => program === 'cargo')) warnings.push(...cargoWarnings(root));
  const emptied = (await trackedEnvFiles(root)).filter((path) => rules.readable.match(path) === undefined);
  return [
    ...warnings,
    ...emptied
      .slice(0, 10)
      .map((path) => `git tracks ${emptiedHint(shown, path).replace(' appears', ', which appears')}`),
  ];
}
