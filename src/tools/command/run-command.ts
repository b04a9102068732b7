import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isObject } from '../../core/index.ts';
import { commandLine, Denial } from '../../permissions/index.ts';
import { objectSchema, type Builtin, type Scope, type ToolboxOptions } from '../builtin.ts';
import { workspaceOf } from '../files/workspace.ts';
import { environmentOf } from './environment.ts';
import { outcomeOf } from './outcome.ts';
import { runDirectly, withWarnings, type Command, type CommandResult } from './process.ts';
import { reachOf, unenforceableGlobs } from './reach.ts';
import { keepingOutput } from './read-output.ts';
import { judgeUnconfined, runUnconfined } from './unconfined.ts';

// Only an agent that runs a command pays for loading the HTTP server behind it.
const loadSandbox = () => import('./sandbox.ts');

/** For a command that would have had a sandbox, on a machine that has none. */
function runWithoutSandbox({ root, declaration }: Scope, command: Command): Promise<CommandResult> {
  const env = { ...environmentOf(declaration.permissions.env), HOME: command.folder, TMPDIR: command.folder };
  return runDirectly(command, root, env);
}

async function runConfined(scope: Scope, command: Command): Promise<CommandResult> {
  const { findSandbox, runSandboxed } = await loadSandbox();
  const sandbox = await findSandbox(scope.root);
  if ('missing' in sandbox) throw new Error(`the sandbox went away, as ${sandbox.missing}, so nothing ran`);
  const result = await runSandboxed(sandbox.bwrap, workspaceOf(scope), scope.declaration, command);
  return withWarnings(result, unenforceableGlobs(scope.declaration));
}

export const runCommand: Builtin<{ argv: readonly string[]; timeout_seconds: number }> = {
  name: 'run_command',
  description:
    'Run a program in the project root, and get its exit code and output. There is no shell: give each word as one item, and no pipes, wildcards or variables.',
  input: objectSchema(
    { argv: { type: 'array', minItems: 1, maxItems: 1000, items: { type: 'string', maxLength: 100_000 } } },
    { timeout_seconds: { type: 'integer', minimum: 1, maximum: 1800, default: 300 } },
  ),
  effect: 'local_mutation',
  risk: 'high',
  uses: ['exec'],
  authority: (permissions) => (permissions.exec.length + permissions.unconfined.length > 0 ? reachOf(permissions) : {}),
  async judge({ argv }, { root, rules, declaration }) {
    if (argv.some((word) => word.includes('\0'))) throw new Denial('an argument cannot hold a NUL character');
    const unconfinedBy = rules.unconfined(argv);
    if (unconfinedBy) return judgeUnconfined(argv, unconfinedBy, root);
    const rule = rules.exec(argv);
    const sandbox = await (await loadSandbox()).findSandbox(root);
    const { exec, ...reach } = reachOf(declaration.permissions);
    const summary = `run ${commandLine(argv)}`;
    if ('missing' in sandbox) {
      const warning = `there is no sandbox, as ${sandbox.missing}, so the command can do whatever you can`;
      return {
        outcome: 'require_approval',
        reason: `${rule} permits it, but ${warning}`,
        kind: 'command',
        capability: { argv, sandboxed: false, env: reach.env },
        presentation: { summary, warnings: [warning] },
      };
    }
    const warnings = unenforceableGlobs(declaration);
    const { toolchains } = declaration.permissions;
    return {
      outcome: 'allow',
      reason: rule,
      kind: 'command',
      capability: { argv, sandboxed: true, ...reach, ...(toolchains.length > 0 && { toolchains }) },
      presentation: { summary, ...(warnings.length > 0 && { warnings }) },
    };
  },
  async execute({ argv, timeout_seconds: seconds }, scope, context) {
    const { capability, signal } = context;
    const granted = isObject(capability) ? capability : {};
    const isSandboxed = granted['sandboxed'] !== false;
    const folder = mkdtempSync(join(tmpdir(), 'agentrt-command-'));
    try {
      const run = isSandboxed ? runConfined : granted['unconfined'] ? runUnconfined : runWithoutSandbox;
      const result = await run(scope, { argv, folder, timeoutMs: seconds * 1000, signal });
      const { network } = scope.declaration.permissions;
      return await keepingOutput(outcomeOf(result, { isSandboxed, network }), scope, context);
    } catch (error) {
      if (!signal.aborted || error !== signal.reason) throw error;
      // Only the building of the sandbox throws the abort's reason, so it is certain that nothing ran.
      return { exit_code: null, stdout: '', stderr: '', warnings: ['the command was stopped before it started'] };
    } finally {
      // A failure to remove the folder must not replace the command's result.
      await rm(folder, { recursive: true, force: true }).catch(() => {});
    }
  },
};

/** What `ask doctor` should say of an agent's commands. */
export async function commandWarnings(options: ToolboxOptions): Promise<string[]> {
  if (!options.declaration.tools.includes('run_command')) return [];
  return (await import('./diagnosis.ts')).diagnoseCommands(options);
}
