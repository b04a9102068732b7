// The verdict on a command that belongs in the sandbox, and the running of any command on its verdict's terms.
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isObject, type Json } from '../../core/index.ts';
import type { Scope } from '../builtin.ts';
import { workspaceOf } from '../files/workspace.ts';
import { environmentOf } from './environment.ts';
import { findSandbox } from './find-sandbox.ts';
import { outcomeOf } from './outcome.ts';
import { runDirectly, withWarnings, type Command, type CommandResult } from './process.ts';
import { reachOf, unenforceableGlobs } from './reach.ts';
import { runUnconfined, type CommandVerdict } from './unconfined.ts';

/** `what` is the command, as the capability names it. `rule` is the permission that allows it. */
export async function judgeConfined(
  { what, summary, rule }: { what: object; summary: string; rule: string },
  { root, declaration }: Scope,
): Promise<CommandVerdict> {
  const sandbox = await findSandbox(root);
  const { exec, ...reach } = reachOf(declaration.permissions);
  if ('missing' in sandbox) {
    const warning = `there is no sandbox, as ${sandbox.missing}, so the command can do whatever you can`;
    return {
      outcome: 'require_approval',
      reason: `${rule} permits it, but ${warning}`,
      kind: 'command',
      capability: { ...what, sandboxed: false, env: reach.env },
      presentation: { summary, warnings: [warning] },
    };
  }
  const warnings = unenforceableGlobs(declaration);
  const { toolchains } = declaration.permissions;
  return {
    outcome: 'allow',
    reason: rule,
    kind: 'command',
    capability: { ...what, sandboxed: true, ...reach, ...(toolchains.length > 0 && { toolchains }) },
    presentation: { summary, ...(warnings.length > 0 && { warnings }) },
  };
}

/** For a command that would have had a sandbox, on a machine that has none. */
function runWithoutSandbox({ root, declaration }: Scope, command: Command): Promise<CommandResult> {
  const env = { ...environmentOf(declaration.permissions.env), HOME: command.folder, TMPDIR: command.folder };
  return runDirectly(command, root, env);
}

async function runConfined(scope: Scope, command: Command): Promise<CommandResult> {
  // Only an agent that runs a command pays for loading the HTTP server behind it.
  const { runSandboxed } = await import('./sandbox.ts');
  const sandbox = await findSandbox(scope.root);
  if ('missing' in sandbox) throw new Error(`the sandbox went away, as ${sandbox.missing}, so nothing ran`);
  const result = await runSandboxed(sandbox.bwrap, workspaceOf(scope), scope.declaration, command);
  return withWarnings(result, unenforceableGlobs(scope.declaration));
}

/** Throws `UnknownOutcomeError` if the command was cut off while it could act outside. */
export async function runAsGranted(
  command: Omit<Command, 'folder'>,
  scope: Scope,
  capability: Json,
): Promise<CommandResult> {
  const granted = isObject(capability) ? capability : {};
  const isSandboxed = granted['sandboxed'] !== false;
  const folder = mkdtempSync(join(tmpdir(), 'agentrt-command-'));
  try {
    const run = isSandboxed ? runConfined : granted['unconfined'] ? runUnconfined : runWithoutSandbox;
    const result = await run(scope, { ...command, folder });
    return outcomeOf(result, { isSandboxed, network: scope.declaration.permissions.network });
  } catch (error) {
    if (!command.signal.aborted || error !== command.signal.reason) throw error;
    // Only the building of the sandbox throws the abort's reason, so it is certain that nothing ran.
    const warnings = ['the command was stopped before it started'];
    return { exit_code: null, stdout: '', stderr: '', whole: '', isCut: false, warnings };
  } finally {
    // A failure to remove the folder must not replace the command's result.
    await rm(folder, { recursive: true, force: true }).catch(() => {});
  }
}
