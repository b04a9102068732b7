import { delimiter } from 'node:path';
import { commandPath } from './paths.ts';

/** They hold no secret, and programs behave otherwise without them. */
const ALWAYS_PASSED = ['LANG', 'LC_ALL', 'LC_CTYPE', 'TZ', 'USER', 'LOGNAME'];

/** A command's variables, beside HOME and TMPDIR: the named ones of ours, and the few that every command gets. */
export function environmentOf(names: readonly string[]): Record<string, string> {
  const passed = [...ALWAYS_PASSED, ...names].flatMap((name): [string, string][] => {
    const value = process.env[name];
    return typeof value === 'string' ? [[name, value]] : [];
  });
  return { ...Object.fromEntries(passed), PATH: commandPath().join(delimiter) };
}
