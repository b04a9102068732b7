import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { build } from 'tsdown';
import { afterAll, beforeAll, onTestFinished } from 'vitest';
import { repository, start } from './process.ts';
import { bwrapPath, runsSandbox } from './sandbox.ts';
import { scratch } from './scratch.ts';

const NOBODY = 65534;
const ownUid = process.getuid();

/** Root can list and enter any folder, which hides faults. So tests that run as root run as an ordinary user too. */
export const USERS = [ownUid, ...(ownUid === 0 ? [NOBODY] : [])].map((uid) => ({
  uid,
  name: uid === 0 ? 'root' : 'an ordinary user',
  hasSandbox: runsSandbox(uid),
}));

/** Call it at the top of a test file. It gives the function that makes a project of a user's, with the agent `me`. */
export function projectsOfUsers() {
  let folder: string;
  beforeAll(async () => {
    folder = mkdtempSync(join(tmpdir(), 'agentrt-worker-'));
    symlinkSync(join(repository, 'node_modules'), join(folder, 'node_modules'));
    const entry = { worker: join(import.meta.dirname, 'tool-worker.mjs') };
    const outputOptions = { codeSplitting: false };
    await build({ config: false, entry, outDir: join(folder, 'out'), dts: false, logLevel: 'error', outputOptions });
  });
  afterAll(() => rmSync(folder, { recursive: true, force: true }));

  return (uid: number, permissions: object, files: Record<string, string> = {}) => {
    const tools = '[run_command, write_file]';
    const declared = JSON.stringify({ exec: ['sh'], ...permissions });
    const agent = `---\ntools: ${tools}\npermissions: ${declared}\nauto: ${tools}\n---\nRole.`;
    const inProject = Object.entries({ 'agents/me/AGENT.md': agent, ...files });
    const home = scratch(Object.fromEntries(inProject.map(([path, text]) => [`project/${path}`, text])));
    const root = join(home, 'project');
    if (uid !== ownUid) execFileSync('chown', ['-R', `${uid}:${uid}`, home]);
    // These programs also remove what is locked or very deep.
    onTestFinished(() => void spawnSync('sh', ['-c', 'chmod -R u+rwx "$0"; rm -rf "$0"', home]));

    const PATH = `${dirname(bwrapPath)}:/usr/bin:/bin`;
    const startCall = (name: string, raw: object) =>
      start(process.execPath, [join(folder, 'out/worker.mjs'), JSON.stringify({ root, uid, name, raw })], {
        cwd: home,
        env: { PATH },
      });
    const startCommand = (script: string, more = {}) =>
      startCall('run_command', { argv: ['sh', '-c', script], ...more });
    async function resultOf({ done }: ReturnType<typeof start>) {
      const { stdout, stderr } = await done;
      const { result, error } = JSON.parse(stdout || JSON.stringify({ error: stderr }));
      if (error !== undefined) throw new Error(error);
      return result;
    }
    return {
      root,
      startCommand,
      call: (name: string, args: object) => resultOf(startCall(name, args)),
      /** Runs a script as the agent's command. */
      command: (script: string, more = {}) => resultOf(startCommand(script, more)),
      /** Runs a script as the user, outside any sandbox, and gives its output. */
      user: (script: string) =>
        execFileSync('sh', ['-ec', script], {
          cwd: root,
          env: { PATH, HOME: home },
          encoding: 'utf8',
          stdio: 'pipe',
          ...(uid !== ownUid && { uid, gid: uid }),
        }),
    };
  };
}
