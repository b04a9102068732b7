import { execFile, spawn } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { promisify } from 'node:util';
import { clip, messageOf, type ToolPermissions } from '../../core/index.ts';
import { isWithin } from '../../disk/index.ts';
import { hostCovers } from '../../permissions/index.ts';
import { realPath } from '../files/real-path.ts';
import type { Workspace } from '../files/workspace.ts';
import { projectMounts } from './mounts.ts';
import { finish, type Command, type CommandResult } from './process.ts';
import { RELAY_SCRIPT, startProxy } from './proxy.ts';
import { searchPath, systemMounts } from './system.ts';

export type Sandbox = { readonly bwrap: string } | { readonly missing: string };

const ISOLATION = ['--unshare-all', '--die-with-parent', '--new-session', '--cap-drop', 'ALL'];
const DEVICES = ['--proc', '/proc', '--dev', '/dev'];
const HOME = '/run/agentrt/home';
const SOCKET = '/run/agentrt/proxy';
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

/** Options go through a pipe, because they hold the values of variables, which `ps` would show. */
async function launch(bwrap: string, options: readonly string[], command: Command): Promise<CommandResult> {
  const child = spawn(bwrap, ['--args', '3', '--json-status-fd', '4', '--', ...command.argv], {
    env: {},
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe', 'pipe', 'pipe'],
  });
  let status = '';
  (child.stdio[3] as Writable).on('error', () => {}).end(options.map((option) => `${option}\0`).join(''));
  (child.stdio[4] as Readable).on('data', (chunk: Buffer) => (status += chunk.toString()));
  const result = await finish(child, command);
  // bwrap reports an exit code only for a program that it did start.
  if (result.exit_code !== null && !status.includes('"exit-code"')) {
    throw new Error(`the command did not start in the sandbox: ${result.stderr.trim()}`);
  }
  return result;
}

/** Runs a command in a sandbox of its own, which ends with it, or with this process. */
export async function runSandboxed(
  bwrap: string,
  workspace: Workspace,
  reach: Required<ToolPermissions>,
  command: Command,
): Promise<CommandResult> {
  const [emptyFile, socketPath] = [join(command.folder, 'empty'), join(command.folder, 'proxy')];
  writeFileSync(emptyFile, '');
  const project = await projectMounts(workspace, reach, { emptyFile, signal: command.signal });
  const proxy = reach.network.length > 0 ? await startProxy(workspace.rules, socketPath) : undefined;
  try {
    // The command's own servers are on its own loopback. A loopback name that is declared means ours.
    const direct = ['localhost', '127.0.0.1']
      .filter((name) => !reach.network.some((host) => hostCovers(name, host)))
      .join();
    const env = { ...command.env, HOME, TMPDIR: '/tmp', ...(proxy && { NO_PROXY: direct, no_proxy: direct }) };
    const options = [
      ...ISOLATION,
      ...DEVICES,
      ...['--tmpfs', '/tmp', '--tmpfs', HOME],
      ...systemMounts(workspace, project.packageLinks),
      ...project.args,
      ...(proxy ? ['--ro-bind', socketPath, SOCKET] : []),
      ...['--remount-ro', '/', '--chdir', workspace.root],
      ...Object.entries(env).flatMap(([name, value]) => ['--setenv', name, value]),
    ];
    const relay = proxy ? [process.execPath, '-e', RELAY_SCRIPT, '--', SOCKET] : [];
    const result = await launch(bwrap, options, { ...command, argv: [...relay, ...command.argv] });
    const warnings = [...project.warnings, ...(proxy?.refusals ?? [])];
    return { ...result, ...(warnings.length > 0 && { warnings }) };
  } finally {
    proxy?.close();
  }
}
