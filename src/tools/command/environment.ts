import { delimiter, isAbsolute } from 'node:path';
import { commandPath } from './paths.ts';

export const SANDBOX_HOME = '/run/agentrt/home';

/** They hold no secret, and programs behave otherwise without them. */
const ALWAYS_PASSED = ['LANG', 'LC_ALL', 'LC_CTYPE', 'TZ', 'USER', 'LOGNAME'];

/** Each says where a toolchain is. */
const LOCATING =
  /^(RUSTUP_HOME|CARGO_HOME|GOROOT|GOPATH|GOMODCACHE|JAVA_HOME|VIRTUAL_ENV|CONDA_PREFIX|COREPACK_HOME|VOLTA_HOME|NVM_DIR|ASDF_(DATA_)?DIR|MISE_DATA_DIR|(PY|RB|NOD|GO)ENV_ROOT)$/;
/** Each picks one of a version manager's versions. */
const CHOOSING = /^(RUSTUP_TOOLCHAIN|(PY|RB|NOD|GO)ENV_VERSION)$/;

/** The names of our variables that lead a program to its toolchain, as far as `overlapsShown` takes their folders. */
export function toolchainVariables(overlapsShown: (folder: string) => boolean): string[] {
  return Object.entries(process.env)
    .filter(
      ([name, value = '']) => CHOOSING.test(name) || (LOCATING.test(name) && isAbsolute(value) && overlapsShown(value)),
    )
    .map(([name]) => name);
}

/** A command's variables, beside HOME and TMPDIR: the named ones of ours, and the few that every command gets. */
export function environmentOf(names: readonly string[]): Record<string, string> {
  const passed = [...ALWAYS_PASSED, ...names].flatMap((name): [string, string][] => {
    const value = process.env[name];
    return typeof value === 'string' ? [[name, value]] : [];
  });
  return { ...Object.fromEntries(passed), PATH: commandPath().join(delimiter) };
}
