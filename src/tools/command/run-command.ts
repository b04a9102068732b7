import { spawn } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { isObject } from '../../core/index.ts';
import { commandLine, Denial, type Declaration } from '../../permissions/index.ts';
import { objectSchema, type Builtin } from '../builtin.ts';
import { workspaceOf } from '../files/workspace.ts';
import { finish, type Command, type CommandResult } from './process.ts';
import { reachOf, unenforceableGlobs } from './reach.ts';
import { commandPath } from './system.ts';

// Only an agent that runs a command pays for loading the HTTP server behind it.
const loadSandbox = () => import('./sandbox.ts');

function environmentOf(declared: readonly string[]): Record<string, string> {
  const passed = ['LANG', 'TZ', ...declared].flatMap((name): [string, string][] => {
    const value = process.env[name];
    return typeof value === 'string' ? [[name, value]] : [];
  });
  return { NO_COLOR: '1', ...Object.fromEntries(passed), PATH: commandPath().join(delimiter) };
}

async function runUnconfined(root: string, command: Command): Promise<CommandResult> {
  const [program = '', ...args] = command.argv;
  const home = mkdtempSync(join(tmpdir(), 'agentrt-command-'));
  try {
    const env = { ...command.env, HOME: home, TMPDIR: home };
    return await finish(
      spawn(program, args, { cwd: root, env, detached: true, stdio: ['ignore', 'pipe', 'pipe'] }),
      command,
    );
  } finally {
    // The command has run, so a folder that will not go must not make it look as if it had not.
    await rm(home, { recursive: true, force: true }).catch(() => {});
  }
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
  authority: (permissions) => (permissions.exec.length > 0 ? reachOf(permissions) : {}),
  autoArgument: 'argv',
  async judge({ argv }, { root, rules, declaration }) {
    if (argv.some((word) => word.includes('\0'))) throw new Denial('an argument cannot hold a NUL character');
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
    return {
      ...rules.change('run_command', [{ argv }], rule),
      kind: 'command',
      capability: { argv, sandboxed: true, ...reach },
      presentation: { summary, ...(warnings.length > 0 && { warnings }) },
    };
  },
  async execute({ argv, timeout_seconds: seconds }, scope, { capability, signal }) {
    const { declaration, root } = scope;
    const reach = reachOf(declaration.permissions);
    const command = { argv, env: environmentOf(reach.env), timeoutMs: seconds * 1000, signal };
    if (isObject(capability) && capability['sandboxed'] === false) return runUnconfined(root, command);

    const { findSandbox, runSandboxed } = await loadSandbox();
    const sandbox = await findSandbox(root);
    if ('missing' in sandbox) throw new Error(`the sandbox went away, as ${sandbox.missing}, so nothing ran`);
    const result = await runSandboxed(sandbox.bwrap, workspaceOf(scope), reach, command);
    const warnings = [...(result.warnings ?? []), ...unenforceableGlobs(declaration)];
    return { ...result, ...(warnings.length > 0 && { warnings }) };
  },
};

/** What `ask doctor` should say of an agent's commands. */
export async function commandWarnings(declaration: Declaration, root: string): Promise<string[]> {
  if (!declaration.tools.includes('run_command')) return [];
  const sandbox = await (await loadSandbox()).findSandbox(root);
  if ('missing' in sandbox)
    return [`there is no sandbox, as ${sandbox.missing}, so every command will wait for approval`];
  return unenforceableGlobs(declaration);
}
