import { execFile, spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import { promisify } from 'node:util';
import { clip, messageOf, UnknownOutcomeError, type ToolPermissions } from '../../core/index.ts';
import { hasRunSince, isWithin } from '../../disk/index.ts';
import { hostCovers } from '../../permissions/index.ts';
import { realPath } from '../files/real-path.ts';
import type { Workspace } from '../files/workspace.ts';
import { finishInterruptedChecks, makeChecksFolder, runThenCheck, withoutUncheckedLinks } from './checks.ts';
import { environmentOf } from './environment.ts';
import { projectMounts, type Argument } from './mounts.ts';
import { searchPath } from './paths.ts';
import { finish, withWarnings, type Command, type CommandResult } from './process.ts';
import { RELAY_SCRIPT, startProxy } from './proxy.ts';
import { systemMounts } from './system.ts';

export type Sandbox = { readonly bwrap: string } | { readonly missing: string };

const ISOLATION = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
const DEVICES = ['--proc', '/proc', '--dev', '/dev'];
const HOME = '/run/agentrt/home';
const SOCKET = '/run/agentrt/proxy';
const TEARDOWN_MS = 30_000;
const working = new Set<string>();

/** Finds bubblewrap on PATH, though not in the project, where an agent could put its own, and tries it once. */
export async function findSandbox(root: string): Promise<Sandbox> {
  if (process.platform !== 'linux') return { missing: 'it needs Linux' };
  const bwrap = searchPath()
    .map((folder) => join(folder, 'bwrap'))
    .find((path) => existsSync(path) && ![path, realPath(path)].some((at) => isWithin(realPath(root), at)));
  if (!bwrap) return { missing: 'bubblewrap (bwrap) is not on PATH' };
  try {
    const trial = [...ISOLATION, '--ro-bind', '/', '/', ...DEVICES, bwrap, '--version'];
    if (!working.has(bwrap)) await promisify(execFile)(bwrap, trial, { env: {}, timeout: 30_000 });
    working.add(bwrap);
    return { bwrap };
  } catch (error) {
    const said = /^bwrap: (.*)/m.exec(messageOf(error))?.[1] ?? 'it failed to start';
    return { missing: `bubblewrap does not work here (${clip(said, 200)})` };
  }
}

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
async function launch(bwrap: string, options: readonly Argument[], command: Command): Promise<CommandResult> {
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
    throw new Error(`the command did not start in the sandbox: ${result.stderr.trim()}`);
  }
  return result;
}

function environmentOptions({ env: names, network }: Required<ToolPermissions>): string[] {
  // Loopback names reach the command's own servers, without the proxy. A declared one means this machine's instead.
  const direct = ['localhost', '127.0.0.1'].filter((name) => !network.some((host) => hostCovers(name, host))).join();
  const proxied = network.length > 0 && { NO_PROXY: direct, no_proxy: direct };
  const env = { ...environmentOf(names), HOME, TMPDIR: '/tmp', ...proxied };
  return Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]);
}

/** Runs a command in a sandbox of its own, which ends with it, or with this process. Then checks what it left. */
export async function runSandboxed(
  bwrap: string,
  workspace: Workspace,
  reach: Required<ToolPermissions>,
  command: Command,
): Promise<CommandResult> {
  const { root } = workspace;
  const [emptyFile, socketPath] = [join(command.folder, 'empty'), join(command.folder, 'proxy')];
  writeFileSync(emptyFile, '');
  // These come first, or what an interrupted command left would be taken for the user's own.
  const recovered = await finishInterruptedChecks(root);
  if (reach.write.length > 0) makeChecksFolder(root);
  const project = await projectMounts(workspace, reach, { emptyFile, signal: command.signal });
  const system = systemMounts(workspace, withoutUncheckedLinks(root, project.packageLinks));
  const proxy = reach.network.length > 0 ? await startProxy(workspace.rules, socketPath) : undefined;
  try {
    const options = [
      ...ISOLATION,
      ...DEVICES,
      ...['--tmpfs', '/tmp', '--tmpfs', HOME],
      ...system,
      ...project.args,
      ...(proxy ? ['--ro-bind', socketPath, SOCKET] : []),
      ...['--remount-ro', '/', '--chdir', root],
      ...environmentOptions(reach),
    ];
    const argv = [...(proxy ? [process.execPath, '-e', RELAY_SCRIPT, '--', SOCKET] : []), ...command.argv];
    const result = await runThenCheck(root, project.baseline, () => launch(bwrap, options, { ...command, argv }));
    return withWarnings(result, [...recovered, ...(proxy?.refusals ?? []), ...project.warnings]);
  } finally {
    proxy?.close();
  }
}
