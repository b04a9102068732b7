import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { startCommand } from '../support/process.ts';
import { scratch, writeFiles } from '../support/scratch.ts';

/** A folder of its own, as on another machine, and our commands started in it with `env`. */
export function machine(env: Record<string, string>, files: Record<string, string> = {}) {
  const root = scratch(files);
  const start = (name: string, args: string[], input?: string) => startCommand(name, args, { cwd: root, env, input });
  return {
    root,
    start,
    ask: (...args: string[]) => start('ask', args).done,
    put: (more: Record<string, string>) => writeFiles(root, more),
    read: (path: string) => (existsSync(join(root, path)) ? readFileSync(join(root, path), 'utf8') : ''),
    /** Starts `agent-runner`, and waits until these agents are online. */
    async runner(online = ['a'], args: string[] = []) {
      const started = start('agent-runner', args);
      for (const name of online) await expect.poll(() => started.output.stderr).toContain(`[${name}] online`);
      return started;
    },
  };
}
