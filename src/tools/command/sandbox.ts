import { spawn } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { UnknownOutcomeError } from '../../core/index.ts';
import { hasRunSince } from '../../disk/index.ts';
import { hostCovers, type Declaration } from '../../permissions/index.ts';
import type { Workspace } from '../files/workspace.ts';
import { finishInterruptedChecks, makeChecksFolder, runThenCheck, withoutUncheckedLinks } from './checks.ts';
import { environmentOf, SANDBOX_HOME } from './environment.ts';
import { DEVICES, ISOLATION } from './find-sandbox.ts';
import { hintsFor } from './hints.ts';
import { withMountPoints } from './mount-points.ts';
import { projectMounts, type Argument } from './mounts.ts';
import { finish, withWarnings, type Command, type CommandResult } from './process.ts';
import { RELAY_SCRIPT, startProxy } from './proxy.ts';
import { reachOf } from './reach.ts';
import { outsideOf } from './system.ts';

const SOCKET = '/run/agentrt/proxy';
const TEARDOWN_MS = 30_000;

/** Waits for the sandbox's first process, which the kernel ends only after all the others. bwrap itself exits sooner. */
async function waitUntilEmpty(status: string): Promise<void> {
  const pid = Number(/"child-pid": *(\d+)/.exec(status)?.[1]);
  const deadline = performance.now() + TEARDOWN_MS;
  while (pid > 0 && hasRunSince(pid, Infinity)) {
    if (performance.now() > deadline) {
      throw new UnknownOutcomeError(`the command's processes did not end; the first of them is process ${pid}`);
    }
    await setTimeout(1);
  }
}

/** Options go through a pipe, because they hold the values of variables, which `ps` would show. */
async function launch(
  bwrap: string,
  options: readonly Argument[],
  command: Command,
  hints: (result: CommandResult) => string[],
): Promise<CommandResult> {
  const child = spawn(bwrap, ['--args', '3', '--json-status-fd', '4', '--', ...command.argv], {
    env: {},
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
  });
  let status = '';
  const bytes = Buffer.concat(options.flatMap((option) => [Buffer.from(option), Buffer.of(0)]));
  (child.stdio[3] as Writable).on('error', () => {}).end(bytes);
  (child.stdio[4] as Readable).on('data', (chunk: Buffer) => (status += chunk.toString()));
  const result = await finish(child, command);
  await waitUntilEmpty(status);
  // bwrap reports an exit code only for a program that it did start.
  if (result.exit_code !== null && !status.includes('"exit-code"')) {
    throw new Error([`the command did not start in the sandbox: ${result.stderr.trim()}`, ...hints(result)].join('\n'));
  }
  return withWarnings(result, result.exit_code === null ? [] : hints(result));
}

function sandboxEnvironment(names: readonly string[], network: readonly string[]): Record<string, string> {
  // Loopback names reach the command's own servers, without the proxy. A declared one means this machine's instead.
  const direct = ['localhost', '127.0.0.1'].filter((name) => !network.some((host) => hostCovers(name, host))).join();
  const proxied = network.length > 0 && { NO_PROXY: direct, no_proxy: direct };
  return { ...environmentOf(names), HOME: SANDBOX_HOME, TMPDIR: '/tmp', ...proxied };
}

async function buildAndRun(
  bwrap: string,
  workspace: Workspace,
  declaration: Declaration,
  command: Command,
): Promise<CommandResult> {
  const { root } = workspace;
  const reach = reachOf(declaration.permissions);
  const [emptyFile, socketPath] = [join(command.folder, 'empty'), join(command.folder, 'proxy')];
  writeFileSync(emptyFile, '');
  const project = await projectMounts(workspace, reach, { emptyFile, signal: command.signal });
  const links = withoutUncheckedLinks(root, project.packageLinks);
  const outside = outsideOf(workspace, declaration.permissions.toolchains, links);
  // HOME goes with the command, and some compilers are very slow without their cache.
  const cache = declaration.permissions.scratch.includes('.cache') && { XDG_CACHE_HOME: join(root, '.cache') };
  const env = { ...sandboxEnvironment([...outside.variables, ...reach.env], reach.network), ...cache };
  const shown = { root, declaration, has: outside.has, emptied: project.emptied, variables: Object.keys(env) };
  const hints = (result: CommandResult): string[] => hintsFor(shown, command.argv[0] ?? '', result);
  const proxy = reach.network.length > 0 ? await startProxy(workspace.rules, socketPath) : undefined;
  try {
    const options = [
      ...ISOLATION,
      ...DEVICES,
      ...['--tmpfs', '/tmp', '--tmpfs', SANDBOX_HOME],
      ...outside.args,
      ...project.args,
      ...(proxy ? ['--ro-bind', socketPath, SOCKET] : []),
      ...['--remount-ro', '/', '--chdir', command.cwd ?? root],
      ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
    ];
    const argv = [...(proxy ? [process.execPath, '-e', RELAY_SCRIPT, '--', SOCKET] : []), ...command.argv];
    const result = await runThenCheck(root, project.baseline, () =>
      launch(bwrap, options, { ...command, argv }, hints),
    );
    return withWarnings(result, [...(proxy?.refusals ?? []), ...project.warnings, ...outside.warnings]);
  } finally {
    proxy?.close();
  }
}

/** Runs a command in a sandbox of its own, which ends with it, or with this process. Then checks what it left. */
export async function runSandboxed(
  bwrap: string,
  workspace: Workspace,
  declaration: Declaration,
  command: Command,
): Promise<CommandResult> {
  const { write } = reachOf(declaration.permissions);
  // These come first, or what an interrupted command left would be taken for the user's own.
  const recovered = await finishInterruptedChecks(workspace.root);
  if (write.length > 0) makeChecksFolder(workspace.root);
  return withMountPoints(workspace, write, async (warnings) =>
    withWarnings(await buildAndRun(bwrap, workspace, declaration, command), [...recovered, ...warnings]),
  );
}
