import { execFileSync } from 'node:child_process';
import { vi } from 'vitest';
import { scratch } from './scratch.ts';

/** Gives this test's git, and the tools', a home with a user's name and none of the machine's settings. */
export function gitHome(files: Record<string, string> = {}) {
  const config = '[user]\nname = Test\nemail = test@example.test\n[init]\ndefaultBranch = main\n';
  const home = scratch({ '.gitconfig': config, ...files });
  for (const name of Object.keys(process.env))
    if (/^(GIT_|XDG_CONFIG_HOME|EMAIL)/.test(name)) vi.stubEnv(name, undefined);
  vi.stubEnv('HOME', home);
  vi.stubEnv('GIT_CONFIG_NOSYSTEM', '1');
  return home;
}

/** The real git, in `cwd`. */
export const gitAt =
  (cwd: string) =>
  (...args: string[]) =>
    execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' }).trimEnd();
