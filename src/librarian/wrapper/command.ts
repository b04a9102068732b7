import { AgentrtError, clip, sanitize, shellWord } from '../../core/index.ts';
import type { Action } from '../action.ts';

const SHELL_SYNTAX = /[;&|<>`$]/;

/** Throws `refused` for a path or pattern that could pass for a command, a flag or some other text. */
export function checkValue(value: string): string {
  const refuse = (problem: string): never => {
    throw new AgentrtError('refused', `"${clip(sanitize(value), 200)}" ${problem}`);
  };
  if (SHELL_SYNTAX.test(value)) refuse('holds shell syntax; give a path or pattern without any of ; & | < > ` $');
  if (sanitize(value) !== value) refuse('holds a control or invisible character; give a path or pattern without it');
  if (value.startsWith('-')) refuse('looks like a flag; if it is a path, put ./ in front');
  return value;
}

function argumentsOf(action: Action): string[] {
  if (action.action !== 'catalog') return [action.action, checkValue(action.folder)];
  const { source, out, include = [], exclude = [], strict } = action;
  const each = (flag: string, values: readonly string[]): string[] =>
    values.flatMap((value) => [flag, checkValue(value)]);
  return [
    'catalog',
    checkValue(source),
    ...each('--out', [out]),
    ...each('--include', include),
    ...each('--exclude', exclude),
    ...(strict ? ['--strict'] : []),
  ];
}

/** The command that a person approves. A shell splits it back into the same arguments, so no two actions share one. */
export function exactCommand(action: Action): string {
  return ['agent-librarian', ...argumentsOf(action)].map(shellWord).join(' ');
}
