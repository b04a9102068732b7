import { shellWord } from '../../src/core/index.ts';
import { commandPath, start, type Options } from './process.ts';
import { findProgram } from './programs.mjs';

const script = findProgram('script');

/** Whether util-linux's `script` is there to lend a terminal. */
export const hasTerminal = process.platform === 'linux' && script !== undefined;

/** Starts one of our commands on a real terminal. What is written to its stdin is typed. `around` gives the shell's whole line. */
export function atTerminal(name: string, args: string[], options: Options = {}, around = (command: string) => command) {
  const line = around([process.execPath, commandPath(name), ...args].map(shellWord).join(' '));
  return start(script, ['-qec', line, '/dev/null'], {
    ...options,
    env: { SHELL: '/bin/sh', ...options.env },
    input: null,
  });
}
